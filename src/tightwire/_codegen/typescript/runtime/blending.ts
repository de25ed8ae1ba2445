import type { Codec } from "./cursor.js";
import { show } from "./errors.js";

// Below this sine, rounding would choose the direction from one rotation to the other.
const LEAST_ARC = 1e-9;

/** The public `lerp` of a type. */
export function lerper<T>(codec: Codec<T>): (a: T, b: T, t: number) => T {
  return (a, b, t) => {
    if (!Number.isFinite(t)) throw new RangeError(`t must be a finite number, not ${show(t)}`);
    return t === 0 || t === 1 ? hold(codec, a, b, t) : blend(codec, a, b, t);
  };
}

export function blend<T>(codec: Codec<T>, a: T, b: T, t: number): T {
  return codec.lerp && a !== null && b !== null ? codec.lerp(a, b, t) : hold(codec, a, b, t);
}

/** A copy of `a` until `t` reaches 1, and then of `b`. */
export function hold<T>(codec: Codec<T>, a: T, b: T, t: number): T {
  const value = t < 1 ? a : b;
  return codec.lerp && value !== null ? codec.lerp(value, value, 0) : value;
}

export function alongLine(a: number, b: number, t: number, lo: number, hi: number): number {
  if (a === b) return a;
  const value = a + (b - a) * t;
  if (!Number.isFinite(value)) return t < 1 ? a : b;
  return value < lo ? lo : value > hi ? hi : value;
}

export function alongCircle(a: number, b: number, t: number, turn: number): number {
  if (t === 0) return a;
  const way = withinTurn(b - a, turn);
  const value = withinTurn(a + (way > turn / 2 ? way - turn : way) * t, turn);
  return value !== value ? (t < 1 ? a : b) : value;
}

function withinTurn(angle: number, turn: number): number {
  const rest = angle % turn;
  return rest <= 0 ? (rest + turn) % turn : rest;
}

/** The parts x, y, z and w. */
export type Quaternion = [number, number, number, number];

export function alongSphere(a: Quaternion, b: Quaternion, t: number): Quaternion {
  const aLength = Math.sqrt(dotProduct(a, a));
  const bLength = Math.sqrt(dotProduct(b, b));
  const from: Quaternion = [a[0] / aLength, a[1] / aLength, a[2] / aLength, a[3] / aLength];
  const signed = dotProduct(from, b);
  // q and -q are one rotation, and the nearer of them gives the short way.
  const scale = signed < 0 ? -bLength : bLength;
  const dot = signed / scale;
  const across = combined(b, 1 / scale, from, -dot);
  const sine = Math.sqrt(dotProduct(across, across));
  const angle = Math.atan2(sine, dot) * t;
  if (!(t !== 0 && sine > LEAST_ARC && Number.isFinite(angle))) return t < 1 ? [...a] : [...b];
  return combined(from, Math.cos(angle), across, Math.sin(angle) / sine);
}

function dotProduct(a: Quaternion, b: Quaternion): number {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

function combined(a: Quaternion, p: number, b: Quaternion, q: number): Quaternion {
  return [p * a[0] + q * b[0], p * a[1] + q * b[1], p * a[2] + q * b[2], p * a[3] + q * b[3]];
}
