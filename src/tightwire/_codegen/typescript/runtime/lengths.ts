import type { Reader, Writer } from "./cursor.js";
import { show } from "./errors.js";
import { type Int, outside } from "./integers.js";

/** One way to find the end of a string or a collection, and the limits on its length. */
interface Extent {
  prefix?: Int;
  exactly?: number;
  /** The code unit that follows the contents. */
  until?: number;
  rest?: true;
  /** The name of the earlier field that has the count. */
  countedBy?: string;
  least?: number;
  most?: number;
}

export class Length {
  readonly exactly: number | undefined;
  readonly until: number | undefined;
  readonly rest: boolean;
  readonly least: number;
  readonly most: number;
  readonly prefix: Int | undefined;
  private readonly countedBy: string | undefined;

  constructor(extent: Extent) {
    this.prefix = extent.prefix;
    this.exactly = extent.exactly;
    this.until = extent.until;
    this.rest = extent.rest ?? false;
    this.countedBy = extent.countedBy;
    this.least = extent.least ?? 0;
    this.most = extent.most ?? Infinity;
  }

  checkValue(w: Writer, value: unknown, length: number): void {
    if (length >= this.least && length <= this.most) return;
    w.refuse(`${show(value)} has ${this.describeLimit(length)}`);
  }

  checkArrived(r: Reader, start: number, length: number): void {
    if (length >= this.least && length <= this.most) return;
    r.refuse(`it has ${this.describeLimit(length)}`, start);
  }

  /** Does what comes before the contents. */
  open(w: Writer, value: unknown, count: number): void {
    const { prefix } = this;
    let rule;
    if (prefix) {
      if (count >= prefix.lo && count <= prefix.hi) return prefix.put(w, count);
      rule = `its prefix holds ${prefix.lo}..${prefix.hi}`;
    } else if (this.exactly !== undefined && count !== this.exactly) {
      rule = `it is Fixed at ${this.exactly}`;
    } else if (this.countedBy !== undefined && count !== Number(w.count ?? NaN)) {
      rule = `${this.countedBy} is ${show(w.count ?? null)}`;
    }
    if (rule) w.refuse(`${show(value)} has a length of ${count}, but ${rule}`);
  }

  /** Does what comes after the contents. */
  close(w: Writer): void {
    if (this.rest) w.close();
  }

  /** A count of items of `itemBits` or more that what is left could hold; with `rest`, the most. */
  read(r: Reader, itemBits: number): number {
    if (this.rest) return Math.floor(r.left / itemBits);
    const start = r.pos;
    const count = this.claimed(r);
    if (count * itemBits > r.left) {
      const needs = `a length of ${count} needs at least ${count * itemBits} bits`;
      r.truncate(`${needs}, with ${r.left} left`, start, count * itemBits);
    }
    return count;
  }

  private claimed(r: Reader): number {
    const { prefix } = this;
    if (prefix) {
      const start = r.pos;
      const count = prefix.get(r);
      if (count >= prefix.lo && count <= prefix.hi) return count;
      r.refuse(`a length of ${outside(count, prefix)}`, start);
    }
    if (this.exactly !== undefined) return this.exactly;
    const count = r.count ?? null;
    if (count === null || count < 0 || count > 2 ** 56) {
      r.refuse(`${this.countedBy} is ${show(count)}, which cannot be a length`);
    }
    return Number(count);
  }

  private describeLimit(length: number): string {
    if (length > this.most) return `a length of ${length}, above the MaxLen of ${this.most}`;
    return `a length of ${length}, below the MinLen of ${this.least}`;
  }
}
