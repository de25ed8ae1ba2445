import type { Codec, Reader, Writer } from "./cursor.js";
import { isBytes, show } from "./errors.js";
import type { Id, Whole } from "./integers.js";

/** An enum or a literal: each value with the number that stands for it. */
export class Enum<T> implements Codec<T> {
  private readonly number: Whole<Id>;
  private readonly what: string;
  private readonly open: boolean;
  private readonly values: Map<Id, T>;
  private readonly numbers: Map<T, Id>;

  /** `what` completes "is not". If `open`, any other number in range stands for itself. */
  constructor(number: Whole<Id>, what: string, members: [Id, T][], { open = false } = {}) {
    this.number = number;
    this.what = what;
    this.open = open;
    this.values = new Map(members);
    this.numbers = new Map(members.map(([number, value]) => [value, number]));
  }

  write(w: Writer, value: T): void {
    const number = this.numbers.get(value);
    if (number === undefined) this.writeOther(w, value);
    else this.number.put(w, number);
  }

  read(r: Reader): T {
    const start = r.pos;
    const number = this.open ? this.number.read(r) : this.number.get(r);
    const value = this.values.get(number);
    if (value !== undefined) return value instanceof Uint8Array ? (value.slice() as T) : value;
    if (!this.open) r.refuse(`${number} does not stand for ${this.what}`, start);
    return number as unknown as T;
  }

  lerp(a: T, b: T, t: number): T {
    const value = t < 1 ? a : b;
    return typeof value === "object" && isBytes(value) ? (new Uint8Array(value) as T) : value;
  }

  private writeOther(w: Writer, value: unknown): void {
    if (this.open) return this.number.write(w, value as Id);
    for (const [number, member] of this.values) {
      if (sameBytes(member, value)) return this.number.put(w, number);
    }
    w.refuse(`${show(value)} is not ${this.what}`);
  }
}

export function sameBytes(a: unknown, b: unknown): boolean {
  if (!(isBytes(a) && isBytes(b))) return false;
  return a.length === b.length && a.every((byte, i) => byte === b[i]);
}

/** A set of the bits of `mask`. As a `number` it has at most 31 of them. */
export class Flags<N extends number | bigint> implements Codec<N> {
  private readonly number: Whole<N>;
  private readonly name: string;
  private readonly mask: N;

  constructor(number: Whole<N>, name: string, mask: N) {
    this.number = number;
    this.name = name;
    this.mask = mask;
  }

  write(w: Writer, value: N): void {
    this.number.write(w, value);
    if (value & ~this.mask) w.refuse(this.describeStray(value));
  }

  read(r: Reader): N {
    const start = r.pos;
    const value = this.number.read(r);
    if (value & ~this.mask) r.refuse(this.describeStray(value), start);
    return value;
  }

  private describeStray(value: N): string {
    const stray = (value & ~this.mask).toString(16);
    return `0x${value.toString(16)} has the bits 0x${stray}, which ${this.name} lacks`;
  }
}
