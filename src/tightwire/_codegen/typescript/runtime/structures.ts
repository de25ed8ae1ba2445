import { blend, hold, lerper } from "./blending.js";
import { type Codec, Compound, type Data, type OwnBytes, Reader, Writer } from "./cursor.js";
import { show } from "./errors.js";
import { type Bool, type Id, type Int, outside, type Whole } from "./integers.js";

/** A message, or with a `size` a tuple. Generated code writes and reads its fields. */
export class Struct<T> extends Compound<T> {
  private readonly fields: Codec<T>;
  private readonly size: number;

  constructor(fields: Codec<T>, size = -1) {
    super();
    this.fields = fields;
    this.size = size;
  }

  write(w: Writer, value: T): void {
    if (this.size < 0) {
      if (typeof value !== "object" || value === null) w.refuseType(value, "an object");
    } else if (!Array.isArray(value) || value.length !== this.size) {
      w.refuseType(value, `an array of ${this.size}`);
    }
    w.enter();
    this.fields.write(w, value);
    w.leave();
  }

  lerp(a: T, b: T, t: number): T {
    if (typeof a !== "object" || typeof b !== "object") {
      throw new TypeError(`expected two objects to blend, got ${show(a)} and ${show(b)}`);
    }
    return this.fields.lerp!(a, b, t);
  }

  protected parse(r: Reader): T {
    r.enter();
    const value = this.fields.read(r);
    r.leave();
    return value;
  }
}

/** The way back to an enclosing type. */
export function lazy<T>(target: () => Codec<T>): Codec<T> {
  return {
    write: (w, value) => target().write(w, value),
    read: (r) => target().read(r),
    lerp: (a, b, t) => blend(target(), a, b, t),
  };
}

/** Keeps an optional's value apart from its absence, where the value itself can be null. */
export function boxed<T>(inner: Codec<T>): Codec<{ value: T }> {
  return {
    write: (w, box) => inner.write(w, box?.value),
    read: (r) => ({ value: inner.read(r) }),
    lerp: (a, b, t) => ({ value: blend(inner, a.value, b.value, t) }),
  };
}

/** A bool says whether the value is there. */
export class Optional<T> implements Codec<T | null> {
  private readonly present: Bool;
  private readonly inner: Codec<T>;

  constructor(present: Bool, inner: Codec<T>) {
    this.present = present;
    this.inner = inner;
  }

  write(w: Writer, value: T | null): void {
    this.present.write(w, value !== null);
    if (value !== null) this.inner.write(w, value);
  }

  read(r: Reader): T | null {
    return this.present.read(r) ? this.inner.read(r) : null;
  }

  lerp(a: T, b: T, t: number): T {
    return blend(this.inner, a, b, t);
  }
}

/** The earlier field that is called `sibling` says whether the value is there. */
export function conditional<T>(sibling: string, inner: Codec<T>): Codec<T | null> {
  return {
    write(w, value) {
      if (w.holds && value === null) w.refuse(`it is null, but ${sibling} calls for a value`);
      if (!w.holds && value !== null) {
        w.refuse(`it is ${show(value)}, but ${sibling} calls for null`);
      }
      if (value !== null) inner.write(w, value);
    },
    read: (r) => (r.holds ? inner.read(r) : null),
    lerp: (a, b, t) => blend(inner, a!, b!, t),
  };
}

/** Whether a field has a value, and that has a bit of `mask`. */
export function hasAny(field: number | bigint | boolean | null | undefined, mask: bigint): boolean {
  return (BigInt(field ?? 0) & mask) !== 0n;
}

/** The value is there if any bytes are. */
export function trailing<T>(inner: Codec<T>): Codec<T | null> {
  return {
    write(w, value) {
      if (value === null) return w.close();
      const start = w.pos;
      inner.write(w, value);
      if (w.pos - start < 8) {
        w.refuse(`${show(value)} takes less than a byte, so it would arrive as null`);
      }
    },
    read: (r) => (r.left >= 8 ? inner.read(r) : null),
    lerp: (a, b, t) => blend(inner, a!, b!, t),
  };
}

/** A message that can be an event or a member of a union. */
export interface Tagged {
  readonly $type: string;
}

/** An id, then that message. */
export class Union<T extends Tagged> implements Codec<T> {
  private readonly id: Whole<Id>;
  private readonly byType: Map<string, { id: Id; codec: Codec<T> }>;
  private readonly byId: Map<Id, Codec<T>>;

  constructor(id: Whole<Id>, members: [Id, T["$type"], Codec<T>][]) {
    this.id = id;
    this.byType = new Map(members.map(([id, type, codec]) => [type, { id, codec }]));
    this.byId = new Map(members.map(([id, , codec]) => [id, codec]));
  }

  write(w: Writer, value: T): void {
    const member = this.byType.get(value?.$type);
    if (!member) w.refuseType(value?.$type, `a $type of ${[...this.byType.keys()].join(" or ")}`);
    this.id.put(w, member.id);
    member.codec.write(w, value);
  }

  read(r: Reader): T {
    const start = r.pos;
    const id = this.id.get(r);
    const codec = this.byId.get(id);
    if (!codec) r.refuse(`${id} is not one of the ids ${show([...this.byId.keys()])}`, start);
    return codec.read(r);
  }

  lerp(a: T, b: T, t: number): T {
    const first = this.byType.get(a?.$type);
    const second = this.byType.get(b?.$type);
    if (!first || !second) {
      const types = [...this.byType.keys()].join(" or ");
      throw new TypeError(`expected a $type of ${types}, got ${show((first ? b : a)?.$type)}`);
    }
    if (first === second) return blend(first.codec, a, b, t);
    return hold((t < 1 ? first : second).codec, a, b, t);
  }
}

/** A count of bytes, then the value as a packet of its own. */
export class Sized<T> extends Compound<T> {
  private readonly size: Int;
  private readonly inner: Codec<T>;
  private readonly strict: boolean;

  constructor(size: Int, inner: Codec<T>, { strict = true } = {}) {
    super();
    this.size = size;
    this.inner = inner;
    this.strict = strict;
  }

  write(w: Writer, value: T): void {
    const { lo, hi } = this.size;
    const contents = w.aside(this.inner, value);
    if (contents.length < lo || contents.length > hi) {
      w.refuse(`it takes ${contents.length} bytes, but its size holds ${lo}..${hi}`);
    }
    this.size.put(w, contents.length);
    w.bytes(contents);
  }

  lerp(a: T, b: T, t: number): T {
    return blend(this.inner, a, b, t);
  }

  protected parse(r: Reader): T {
    const start = r.pos;
    const count = this.size.get(r);
    if (count < this.size.lo || count > this.size.hi) {
      r.refuse(`a size of ${outside(count, this.size)}`, start);
    }
    if (8 * count > r.left) {
      r.truncate(`its size is ${count} bytes, with ${r.left >>> 3} left`, start, 8 * count);
    }
    const { data, pos, end, base, sized, progress } = r;
    if (pos & 7) {
      // The contents' own byte boundaries count from their start.
      r.data = r.bytes(count);
      r.base += pos;
      r.pos = 0;
    }
    r.end = r.pos + 8 * count;
    r.sized = true;
    r.progress = null;
    const value = this.inner.read(r);
    r.skipPadding(this.strict);
    if (this.strict) r.requireEnd();
    r.data = data;
    r.pos = pos + 8 * count;
    r.end = end;
    r.base = base;
    r.sized = sized;
    r.progress = progress;
    return value;
  }
}

/** Zero bits up to a byte boundary, then the value. */
export function aligned<T>(inner: Codec<T>, { strict = true } = {}): Codec<T> {
  return {
    write(w, value) {
      w.bits(0, -w.pos & 7);
      inner.write(w, value);
    },
    read(r) {
      r.skipPadding(strict);
      return inner.read(r);
    },
    lerp: (a, b, t) => blend(inner, a, b, t),
  };
}

/** The value in the other bit order. It must start and end on byte boundaries. */
export function reordered<T>(inner: Codec<T>, { msbFirst = false } = {}): Codec<T> {
  return {
    write(w, value) {
      w.setOrder(msbFirst);
      inner.write(w, value);
      w.setOrder(!msbFirst);
    },
    read(r) {
      r.setOrder(msbFirst);
      const value = inner.read(r);
      r.setOrder(!msbFirst);
      return value;
    },
    lerp: (a, b, t) => blend(inner, a, b, t),
  };
}

/** A type as a whole packet. */
export interface Schema<T> {
  /** What error paths start with. */
  name: string;
  codec: Codec<T>;
  msb?: boolean;
  strict?: boolean;
}

/** The `tw.encode`, `tw.decode` and `tw.lerp` of one type. */
export interface Packet<T> {
  /** Returns the value's bytes. Throws `EncodeError` for a value that its type does not allow. */
  encode(value: T): OwnBytes;
  /** Returns the value that the bytes hold, and nothing else. Throws `DecodeError`. */
  decode(data: Data): T;
  /**
   * Returns a new value, `t` of the way from `a` to `b`. Floats, angles and rotations move, and all
   * else is `a`'s until `t` reaches 1. Throws `RangeError` if `t` is not finite.
   */
  lerp(a: T, b: T, t: number): T;
}

export function packet<T>({ name, codec, msb = false, strict = true }: Schema<T>): Packet<T> {
  return {
    encode: (value) => Writer.collect(msb, name, (w) => codec.write(w, value)),
    decode(data) {
      const r = new Reader(data, msb, name);
      const value = codec.read(r);
      r.skipPadding(strict);
      r.requireEnd();
      return value;
    },
    lerp: lerper(codec),
  };
}

/** What `create` takes: a message's fields, of which those with defaults may be left out. */
export type Fields<T, Defaulted extends keyof T = never> = Omit<T, Defaulted | "$type"> & {
  [K in keyof Pick<T, Defaulted>]?: T[K] | Inherited<K>;
};

/** What every object has under this name, such as `constructor`, when the field is left out. */
type Inherited<K> = K extends keyof Object ? Object[K] : never;

/** A field of what `create` was given, or its default. `Object`'s own methods do not count. */
export function given<T>(fields: object, name: string, fallback: T): T {
  const value = (fields as Record<string, T>)[name];
  const inherited = value === (Object.prototype as Record<string, T>)[name];
  return value === undefined || inherited ? fallback : value;
}

/** One array, from parts that are each short enough for the compiler. It fits any array's type. */
export function joined(...parts: unknown[][]): never {
  return parts.flat() as never;
}
