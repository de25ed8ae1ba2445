import { Dict, List } from "./collections.js";
import { type Codec, Compound, type Reader, type Writer } from "./cursor.js";
import { utf8 } from "./encodings.js";
import { isBytes, isMap, show, showFloat } from "./errors.js";
import { scratch } from "./floats.js";
import { Int } from "./integers.js";
import { Length } from "./lengths.js";
import { Bytes, Text } from "./strings.js";

/** What an `Any` field holds. An int is a `bigint`, a float a `number`, a tuple a frozen array. */
export type Value =
  null | boolean | bigint | number | string | Uint8Array | readonly Value[] | Map<Value, Value>;

const TAG = {
  none: 0,
  false: 1,
  true: 2,
  uint4: 3,
  uint8: 4,
  uint16: 5,
  positive: 6,
  negative: 7,
  f32: 8,
  f64: 9,
  text: 10,
  reference: 11,
  bytes: 12,
  list: 13,
  tuple: 14,
  dict: 15,
} as const;

const VALUE_TYPES = "null, a boolean, bigint, number, string, Uint8Array, array or Map";
const KEY_RULE = "a key must be a scalar (an int of up to 64 bits) or a frozen array of keys";

/** No key is rounded, and one that refers to a string cannot be read by itself. */
class ValueDict extends Dict<Value, Value> {
  protected override arriving(_w: Writer, _start: number, key: Value): Value {
    return key;
  }
}

/** A value behind type tags. */
export class Any extends Compound<Value> {
  private readonly size: Int;
  private readonly text: Text;
  private readonly bytes: Bytes;
  private readonly items: List<Value>;
  private readonly keyItems: List<Value>;
  private readonly dict: ValueDict;

  constructor({ strict = true } = {}) {
    super();
    const tagged = (isKey: boolean): Codec<Value> => ({
      write: (w, value) => this.put(w, value, isKey),
      read: (r) => this.take(r, isKey),
    });
    const label = (key: Value) => (typeof key === "number" ? showFloat(key) : show(key));
    this.size = new Int("metasize", 0, 2 ** 64, { strict });
    const length = new Length({ prefix: this.size });
    this.text = new Text(length, utf8);
    this.bytes = new Bytes(length);
    this.items = new List(length, tagged(false), 4);
    this.keyItems = new List(length, tagged(true), 4);
    this.dict = new ValueDict(length, tagged(true), tagged(false), 8, { label });
  }

  write(w: Writer, value: Value): void {
    w.strings = new Map();
    this.put(w, value, false);
    w.strings = null;
  }

  lerp(a: Value, b: Value, t: number): Value {
    const value = t < 1 ? a : b;
    if (typeof value !== "object" || value === null) return value;
    if (isBytes(value)) return new Uint8Array(value);
    const copy = (each: Value) => this.lerp(each, each, 0);
    if (isMap(value)) return new Map(Array.from(value, ([key, each]) => [copy(key), copy(each)]));
    return Object.isFrozen(value) ? Object.freeze(value.map(copy)) : value.map(copy);
  }

  protected parse(r: Reader): Value {
    const place = r.place();
    r.strings = r.resume(place) ?? { list: [], last: -1 };
    try {
      return this.take(r, false);
    } catch (error) {
      r.suspend(place, r.strings);
      throw error;
    }
  }

  private put(w: Writer, value: Value, isKey: boolean): void {
    if (value === null) return w.bits(TAG.none, 4);
    if (typeof value === "boolean") return w.bits(value ? TAG.true : TAG.false, 4);
    if (typeof value === "number") return putFloat(w, value);
    if (typeof value === "string") return this.putText(w, value);
    if (isKey && !fitsKey(value)) w.refuse(KEY_RULE);
    if (typeof value === "bigint") return this.putInt(w, value);
    if (isBytes(value)) {
      w.bits(TAG.bytes, 4);
      this.bytes.write(w, value);
    } else if (isMap(value)) {
      w.bits(TAG.dict, 4);
      this.dict.write(w, value);
    } else {
      if (!Array.isArray(value)) w.refuseType(value, VALUE_TYPES);
      w.bits(Object.isFrozen(value) ? TAG.tuple : TAG.list, 4);
      (isKey ? this.keyItems : this.items).write(w, value as Value[]);
    }
  }

  private putText(w: Writer, text: string): void {
    const strings = w.strings!;
    const number = strings.get(text);
    w.bits(number === undefined ? TAG.text : TAG.reference, 4);
    if (number !== undefined) return this.size.put(w, number);
    strings.set(text, strings.size);
    this.text.write(w, text);
  }

  private putInt(w: Writer, value: bigint): void {
    if (value >= 0n && value < 65536n) {
      const tier = value < 16n ? 0 : value < 256n ? 1 : 2;
      w.bits(TAG.uint4 + tier, 4);
      return w.bits(Number(value), 4 << tier);
    }
    w.bits(value < 0n ? TAG.negative : TAG.positive, 4);
    // By way of hex, since shifting a byte at a time would take quadratic time.
    const hex = value === -1n ? "" : (value < 0n ? ~value : value).toString(16);
    this.size.put(w, (hex.length + 1) >>> 1);
    for (let end = hex.length; end > 0; end -= 2) {
      w.bits(parseInt(hex.substring(end - 2, end), 16), 8);
    }
  }

  private take(r: Reader, isKey: boolean): Value {
    const start = r.pos;
    const tag = r.bits(4);
    if (isKey && (tag === TAG.list || tag === TAG.dict)) r.refuse(KEY_RULE, start);
    switch (tag) {
      case TAG.none:
        return null;
      case TAG.false:
      case TAG.true:
        return tag === TAG.true;
      case TAG.uint4:
      case TAG.uint8:
      case TAG.uint16:
        r.require(4 << (tag - TAG.uint4), start);
        return BigInt(r.bits(4 << (tag - TAG.uint4)));
      case TAG.positive:
      case TAG.negative: {
        const digits = Array.from(this.bytes.read(r), (byte) => (256 + byte).toString(16).slice(1));
        const magnitude = BigInt(`0x0${digits.reverse().join("")}`);
        const value = tag === TAG.negative ? ~magnitude : magnitude;
        return isKey && !fitsKey(value) ? r.refuse(KEY_RULE, start) : value;
      }
      case TAG.f32:
        r.require(32, start);
        scratch.setUint32(0, r.bits(32));
        return scratch.getFloat32(0);
      case TAG.f64:
        r.require(64, start);
        scratch.setBigUint64(0, r.bigBits(64));
        return scratch.getFloat64(0);
      case TAG.text:
      case TAG.reference:
        return this.takeText(r, start, tag === TAG.reference);
      case TAG.bytes:
        return this.bytes.read(r);
      case TAG.list:
        return this.items.read(r);
      case TAG.tuple:
        return Object.freeze((isKey ? this.keyItems : this.items).read(r));
      default:
        return this.dict.read(r);
    }
  }

  private takeText(r: Reader, start: number, repeated: boolean): string {
    const strings = r.strings!;
    if (repeated) {
      const number = this.size.get(r);
      const before = `only ${strings.list.length} came before`;
      return (
        strings.list[number] ?? r.refuse(`it refers to string ${number}, but ${before}`, start)
      );
    }
    const text = this.text.read(r);
    // A stream's next attempt may pass over the same string again.
    if (start > strings.last) {
      strings.list.push(text);
      strings.last = start;
    }
    return text;
  }
}

function putFloat(w: Writer, value: number): void {
  if (Math.fround(value) === value) {
    scratch.setFloat32(0, value);
    w.bits(TAG.f32, 4);
    w.bits(scratch.getUint32(0), 32);
  } else {
    scratch.setFloat64(0, value);
    w.bits(TAG.f64, 4);
    w.bigBits(scratch.getBigUint64(0), 64);
  }
}

function fitsKey(value: Value): boolean {
  if (typeof value === "bigint") return value >= -(1n << 63n) && value < 1n << 64n;
  return Array.isArray(value) ? Object.isFrozen(value) : !isMap(value);
}
