import { alongCircle, alongLine, alongSphere, type Quaternion } from "./blending.js";
import type { Codec, Reader, Writer } from "./cursor.js";
import { show } from "./errors.js";
import { bitLength, held, type Int, type Limits, outside } from "./integers.js";

/** Holds one float at a time, little-endian. */
export const scratch = new DataView(new ArrayBuffer(10));

type Pair = [number, number];

interface FloatOptions {
  bigEndian?: boolean;
  /** BitBuffer's order: 32-bit words from the lowest up, each in the byte order. */
  lowWordFirst?: boolean;
  /** A value must lie in these both before and after narrowing. */
  bounds?: Pair;
  clamp?: boolean;
  /** What is left of `bounds` after narrowing, where that is less. */
  reach?: Pair;
}

/** An IEEE 754 float, or the x87's of 80 bits. */
export class Float implements Codec<number> {
  private readonly bits: number;
  private readonly bounds: Limits<number> | undefined;
  private readonly clamp: boolean;
  private readonly reach: Pair;
  /** Which byte of `scratch` comes at each place on the wire. */
  private readonly order: number[];

  constructor(bits: 16 | 32 | 64 | 80, options: FloatOptions = {}) {
    this.bits = bits;
    this.bounds = options.bounds && { lo: options.bounds[0], hi: options.bounds[1] };
    this.clamp = options.clamp ?? false;
    const largest = bits === 16 ? 65504 : bits === 32 ? 3.4028234663852886e38 : Infinity;
    this.reach = options.reach ?? options.bounds ?? [-largest, largest];
    const size = bits / 8;
    const word = !options.bigEndian ? 1 : options.lowWordFirst ? 4 : size;
    this.order = Array.from({ length: size }, (_, i) => {
      const start = i - (i % word);
      return Math.min(start + word, size) - 1 - (i % word);
    });
  }

  write(w: Writer, value: number): void {
    if (typeof value !== "number") w.refuseType(value, "a number");
    if (!this.allows(value)) value = held(w, value, this.bounds!, this.clamp);
    this.store(value);
    const narrowed = this.bits < 64 ? this.load() : value;
    if (Number.isFinite(value) && !Number.isFinite(narrowed)) {
      w.refuse(`${value} is too large for a ${this.bits}-bit float`);
    }
    if (!this.allows(narrowed)) {
      const result = outside(narrowed, this.bounds!);
      w.refuse(`${value} does not survive narrowing to ${this.bits} bits: ${result}`);
    }
    const order = this.order;
    for (let i = 0; i < order.length; i++) w.bits(scratch.getUint8(order[i]!), 8);
  }

  read(r: Reader): number {
    const { order } = this;
    const start = r.pos;
    r.require(this.bits);
    for (let i = 0; i < order.length; i++) scratch.setUint8(order[i]!, r.bits(8));
    const value = this.load();
    if (this.bits === 80 && !Number.isFinite(value) && ~scratch.getUint16(8, true) & 0x7fff) {
      r.refuse("the 80-bit float is too large for a number", start);
    }
    if (!this.allows(value)) r.refuse(outside(value, this.bounds!), start);
    return value;
  }

  lerp(a: number, b: number, t: number): number {
    return alongLine(a, b, t, this.reach[0], this.reach[1]);
  }

  private allows(value: number): boolean {
    return !this.bounds || (value >= this.bounds.lo && value <= this.bounds.hi);
  }

  private store(value: number): void {
    if (this.bits === 32) scratch.setFloat32(0, value, true);
    else if (this.bits === 64) scratch.setFloat64(0, value, true);
    else if (this.bits === 16) scratch.setUint16(0, toHalf(value), true);
    else storeExtended(value);
  }

  private load(): number {
    if (this.bits === 32) return scratch.getFloat32(0, true);
    if (this.bits === 64) return scratch.getFloat64(0, true);
    return this.bits === 16 ? fromHalf(scratch.getUint16(0, true)) : loadExtended();
  }
}

const power = new DataView(new ArrayBuffer(8));

/** Exact for -1022 to 1023, which `2 ** exponent` does not promise. */
function powerOfTwo(exponent: number): number {
  power.setUint32(0, (exponent + 1023) << 20);
  return power.getFloat64(0);
}

function toHalf(value: number): number {
  if (value !== value) return 0x7e00;
  scratch.setFloat64(0, value, true);
  const top = scratch.getUint16(6, true);
  const exponent = Math.max(((top >>> 4) & 0x7ff) - 1023, -14);
  if (exponent > 15) return (top & 0x8000) | 0x7c00;
  // Adding 2 ** 52 rounds to a whole number, ties to even. A carry goes on into the exponent.
  const significand = Math.abs(value) * powerOfTwo(10 - exponent) + 2 ** 52 - 2 ** 52;
  return (top & 0x8000) | (((exponent + 14) << 10) + significand);
}

function fromHalf(pattern: number): number {
  const exponent = (pattern >>> 10) & 31;
  const fraction = pattern & 1023;
  const sign = pattern & 0x8000 ? -1 : 1;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 1024 + fraction : 2 * fraction) * powerOfTwo(exponent - 25);
}

const EXTENDED_BIAS = 16383;

function storeExtended(value: number): void {
  scratch.setFloat64(0, value, true);
  const top = scratch.getUint16(6, true);
  const biased = (top >>> 4) & 0x7ff;
  const fraction = BigInt.asUintN(52, scratch.getBigUint64(0, true));
  const whole = value !== value ? 3n : biased ? fraction | (1n << 52n) : fraction;
  const width = bitLength(whole);
  const exponent = Math.max(biased, 1) - 1076 + width + EXTENDED_BIAS;
  scratch.setBigUint64(0, whole << BigInt(64 - width), true);
  scratch.setUint16(8, (top & 0x8000) | (biased === 0x7ff ? 0x7fff : width && exponent), true);
}

function loadExtended(): number {
  const top = scratch.getUint16(8, true);
  const sign = top & 0x8000 ? -1 : 1;
  const significand = scratch.getBigUint64(0, true);
  if ((top & 0x7fff) === 0x7fff) return BigInt.asUintN(63, significand) ? NaN : sign * Infinity;
  const exponent = (top & 0x7fff) - EXTENDED_BIAS - 63;
  const width = bitLength(significand);
  if (width === 0 || width + exponent < -1075) return sign * 0;
  if (width + exponent > 1024) return sign * Infinity;
  // Round once, to the bits that the result has room for; the scaling after that is exact.
  const dropped = Math.max(width - 53, -1074 - exponent, 0);
  let kept = significand >> BigInt(dropped);
  const twiceTheRest = 2n * BigInt.asUintN(dropped, significand);
  if (twiceTheRest + (kept & 1n) > 1n << BigInt(dropped)) kept += 1n;
  const half = (exponent + dropped) >> 1;
  return sign * Number(kept) * powerOfTwo(half) * powerOfTwo(exponent + dropped - half);
}

/** The nearest whole number of steps. The order of the operations is part of the format. */
function toSteps(value: number, numerator: number, denominator: number): number {
  return Math.floor((value * denominator) / numerator + 0.5);
}

/** A float as a whole number of steps of `numerator / denominator`. */
export class Stepped implements Codec<number> {
  readonly lo: number;
  readonly hi: number;
  private readonly steps: Int;
  private readonly numerator: number;
  private readonly denominator: number;
  private readonly clamp: boolean;

  constructor(steps: Int, options: { step: Pair; bounds: Pair; clamp?: boolean }) {
    this.steps = steps;
    [this.numerator, this.denominator] = options.step;
    [this.lo, this.hi] = options.bounds;
    this.clamp = options.clamp ?? false;
  }

  write(w: Writer, value: number): void {
    if (typeof value !== "number") w.refuseType(value, "a number");
    if (!(value >= this.lo && value <= this.hi)) value = held(w, value, this, this.clamp);
    const { steps } = this;
    const nearest = toSteps(value, this.numerator, this.denominator);
    steps.put(w, nearest < steps.lo ? steps.lo : nearest > steps.hi ? steps.hi : nearest);
  }

  read(r: Reader): number {
    const start = r.pos;
    const steps = this.steps.get(r);
    const value = (steps * this.numerator) / this.denominator;
    if (steps < this.steps.lo || steps > this.steps.hi) r.refuse(outside(value, this), start);
    return value;
  }

  lerp(a: number, b: number, t: number): number {
    return alongLine(a, b, t, this.lo, this.hi);
  }
}

/** Steps that wrap around after a turn. */
export class Angle implements Codec<number> {
  private readonly steps: Int;
  private readonly numerator: number;
  private readonly denominator: number;

  constructor(steps: Int, { step }: { step: Pair }) {
    this.steps = steps;
    [this.numerator, this.denominator] = step;
  }

  write(w: Writer, value: number): void {
    if (typeof value !== "number") w.refuseType(value, "a number");
    const turn = this.steps.hi + 1;
    let steps = toSteps(value, this.numerator, this.denominator);
    if (!(steps >= 0 && steps < turn)) {
      if (!Number.isFinite(steps)) {
        w.refuse(`${value} cannot be stored in steps of ${this.numerator / this.denominator}`);
      }
      steps = ((steps % turn) + turn) % turn;
    }
    this.steps.put(w, steps);
  }

  read(r: Reader): number {
    return (this.steps.read(r) * this.numerator) / this.denominator;
  }

  lerp(a: number, b: number, t: number): number {
    return alongCircle(a, b, t, ((this.steps.hi + 1) * this.numerator) / this.denominator);
  }
}

/** A unit quaternion: the index of its largest part, then the other three. */
export class Rotation implements Codec<Quaternion> {
  private readonly part: Int;
  private readonly bits: number;
  private readonly scale: number;

  constructor(part: Int) {
    this.part = part;
    this.bits = 2 + 3 * bitLength(BigInt(2 * part.hi));
    // No part but the largest can pass 1 / sqrt(2).
    this.scale = part.hi * Math.SQRT2;
  }

  write(w: Writer, value: Quaternion): void {
    if (!Array.isArray(value) || value.length !== 4) w.refuseType(value, "[x, y, z, w]");
    let squares = 0;
    let largest = 0;
    for (let i = 0; i < 4; i++) {
      const part = value[i];
      if (typeof part !== "number") return w.refuseType(part, "a number");
      squares += part * part;
      if (Math.abs(part) > Math.abs(value[largest]!)) largest = i;
    }
    const length = Math.sqrt(squares);
    if (!(Math.abs(length - 1) <= 0.01)) {
      w.refuse(`${show(value)} is no rotation: its length is ${length}, not 1`);
    }
    const signed = value[largest]! < 0 ? -length : length;
    w.bits(largest, 2);
    for (let i = 0; i < 4; i++) {
      if (i === largest) continue;
      const steps = toSteps(value[i]! / signed, 1, this.scale);
      this.part.put(w, Math.max(this.part.lo, Math.min(this.part.hi, steps)));
    }
  }

  read(r: Reader): Quaternion {
    const start = r.pos;
    r.require(this.bits);
    const largest = r.bits(2);
    const value: Quaternion = [0, 0, 0, 0];
    let squares = 0;
    for (let i = 0; i < 4; i++) {
      if (i === largest) continue;
      const steps = this.part.get(r);
      if (steps > this.part.hi) r.refuse(outside(steps, this.part), start);
      const part = (value[i] = steps / this.scale);
      squares += part * part;
    }
    if (squares > 1) {
      r.refuse(`the squares of a rotation's parts add up to ${squares}, above 1`, start);
    }
    value[largest] = Math.sqrt(1 - squares);
    return value;
  }

  lerp(a: Quaternion, b: Quaternion, t: number): Quaternion {
    return alongSphere(a, b, t);
  }
}
