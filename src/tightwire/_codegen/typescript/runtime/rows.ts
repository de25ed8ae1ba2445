import { type Column, type Kind, NO_TAIL, type Row, type Tail } from "./layout.js";
import { afterZero, type RangeDecoder, refuseSnapshot, widthOf } from "./rangeDecoder.js";
import { OWN, TABLE } from "./statistics.js";

export interface SnapshotLimits {
  maxEntities: number;
  /** For the text, lists and other fields of varying length of a whole world. */
  maxBlobBytes: number;
}

export function checkLimits(limits: SnapshotLimits, entities: number, weight: number): void {
  if (entities > limits.maxEntities) {
    refuseSnapshot(`it has more entities than maxEntities, ${limits.maxEntities}`);
  }
  if (weight > 8 * limits.maxBlobBytes) {
    refuseSnapshot(`its text and lists pass maxBlobBytes, ${limits.maxBlobBytes}`);
  }
}

/** The situation of a row that has no past, and is read against another's. */
export const FROM_OTHER = 6;
/** Where a long run of zeros leaves a cell: one more would not move it. */
const SETTLED = (4090 << 4) | 15;
/** A column's situation, by the width of its last change. */
const SITUATIONS = Uint8Array.from(
  { length: 33 },
  (_, width) => 1 + +(width > 2) + +(width > 5) + +(width > 8) + +(width > 11),
);
const EDIT = { keep: 0, change: 1, insert: 2, seek: 3 } as const;
// An engine folds these into the hot loops, which it does not do with anything exported.
const { sign: SIGN, lean: LEAN, token: TOKEN, later: LATER, slot: SLOT, end: STRIDE } = OWN;

export function wrapWord(number: number, size: number): number {
  return number >= 0 && number < size ? number : ((number % size) + size) % size;
}

/** The shorter way round from one word of a column to another. It fits in 32 signed bits. */
function stepBetween(from: number, to: number, size: number): number {
  const step = to - from;
  return (2 * step >= size ? step - size : 2 * step < -size ? step + size : step) | 0;
}

function slotOf(word: number): number {
  return Math.imul(word, 0x9e3779b1) >>> 28;
}

/** Reads rows against earlier ones: their numbers, their blobs and their lists. */
export class RowReader {
  memory: Int32Array = new Int32Array(0);
  /** Of all that has been read since this was last set to 0. */
  weight = 0;
  private readonly coder: RangeDecoder;
  private readonly limits: SnapshotLimits;

  constructor(coder: RangeDecoder, limits: SnapshotLimits) {
    this.coder = coder;
    this.limits = limits;
  }

  /** `before` is what `base` was before its last change, and `calm` the situation where equal. */
  read(base: Row, before: readonly number[], calm: number, scale: number, moving: number): Row {
    const { coder } = this;
    const { counts } = coder;
    const { kind } = base;
    const { columns } = kind;
    const zeros = kind.blank.words;
    const words = base.words.slice();
    const tails = base.tails.length === 0 ? null : base.tails.slice();
    let { range, code } = coder;
    let cells = words.length === 0 ? 0 : columns[0]!.counts + moving * 16;
    // Whether each of the last three columns changed, times two.
    let run = 14;
    for (let i = 0; i < words.length; i++, cells += STRIDE) {
      const old = words[i]!;
      let situation = calm;
      let change = 0;
      if (old !== before[i] && columns[i]!.size !== 0) {
        change = stepBetween(before[i]! >>> 0, old >>> 0, columns[i]!.size);
        situation = SITUATIONS[widthOf(Math.abs(change))]!;
      }
      const place = cells + (situation << 5) + run + +(old === zeros[i]);
      const cell = counts[place]!;
      const bound = Math.imul(range >>> 12, cell >> 4);
      run = (run << 1) & 14;
      // Most columns do not change, so that much of `coder.bit` is done here, in registers.
      if (code >>> 0 < bound >>> 0 && bound >>> 24 !== 0) {
        range = bound;
        if (cell !== SETTLED) counts[place] = afterZero(cell);
        continue;
      }
      coder.range = range;
      if (coder.bit(place)) {
        const column = columns[i]!;
        run |= 2;
        if (column.size === 2) words[i] = 1 - old;
        else if (column.size) words[i] = this.readWord(column, situation, old >>> 0, change, scale);
        else words[i] = this.readTail(column, tails!, i, old);
      }
      ({ range, code } = coder);
    }
    coder.range = range;
    if (tails === null) return { kind, words, tails: base.tails, weight: kind.weight };
    return { kind, words, tails, weight: this.weigh(base, tails) };
  }

  private readWord(
    column: Column,
    situation: number,
    old: number,
    change: number,
    scale: number,
  ): number {
    const { coder, memory } = this;
    const { size, zero, counts: own, memory: recent } = column;
    const trend = memory[recent + 16]!;
    const ahead = scale === 256 ? change : Math.floor((change * scale + 128) / 256);
    const onward = wrapWord(old + ahead, size) >>> 0;
    const width = coder.small(own + TOKEN + situation * TABLE, own + LATER) - 1;
    let word = trend > 0 ? onward : old;
    if (width < 0) {
      word = memory[recent + coder.symbol(own + SLOT + (slotOf(old) >> 2) * TABLE)]! >>> 0;
    } else if (width > 0) {
      if (width > column.widest) refuseSnapshot();
      const context =
        (+(change > 0) << 3) |
        (+(change < 0) << 4) |
        (+(old > zero) << 2) |
        (+(width >= widthOf(Math.abs(change))) << 1) |
        +(width >= widthOf(Math.abs(old - zero)));
      const sign = 1 - 2 * coder.bit(own + SIGN + context);
      let magnitude;
      if (width === 1 || width > 8) magnitude = coder.digits(width);
      else magnitude = (2 + coder.bit(own + LEAN + width - 2)) << (width - 2);
      if (width > 2 && width <= 8) magnitude += coder.chunk(width - 2);
      word = wrapWord(word + sign * magnitude, size) >>> 0;
      if (width >= 7) memory[recent + slotOf(word)] = word;
    }
    if (onward !== old) {
      const fromOld = Math.abs(stepBetween(old, word, size));
      const fromOnward = Math.abs(stepBetween(onward, word, size));
      const moved = trend + +(fromOld > fromOnward) - +(fromOld < fromOnward);
      if (moved >= -32 && moved <= 32) memory[recent + 16] = moved;
    }
    return word | 0;
  }

  /** Replaces `tails[i]`, and returns its new length. */
  private readTail({ counts: own, item }: Column, tails: Tail[], i: number, was: number): number {
    const { coder } = this;
    const length = coder.bit(own + OWN.sameLength) ? was : coder.number(own + TOKEN);
    this.spend(length * (item ? item.weight : 8));
    tails[i] = item
      ? this.readItems(own, item, tails[i]!.items, length)
      : this.readBytes(own, tails[i]!.bytes, length);
    return length | 0;
  }

  private readBytes(own: number, old: Uint8Array, length: number): Tail {
    const { coder } = this;
    const bytes = new Uint8Array(length);
    for (let i = 0, same = 1; i < length; i++) {
      same = i < old.length ? coder.bit(own + OWN.sameByte + same) : 0;
      bytes[i] = same ? old[i]! : coder.chunk(8);
    }
    return { bytes, items: NO_TAIL.items, weight: 8 * length };
  }

  private readItems(own: number, kind: Kind, old: readonly Row[], length: number): Tail {
    const { coder } = this;
    const numbers = own + TOKEN + 3 * TABLE;
    const items: Row[] = [];
    for (let at = 0, edit = 0; items.length < length;) {
      edit = coder.symbol(own + LATER + (edit === EDIT.insert ? TABLE : 0));
      if (edit >= EDIT.seek) {
        edit -= EDIT.seek;
        if (edit >= EDIT.insert || old.length === 0) refuseSnapshot();
        at = (at + coder.number(numbers)) % old.length;
      }
      if (edit === EDIT.insert) {
        const like = items[items.length - 1] ?? kind.blank;
        items.push(this.read(like, like.words, FROM_OTHER, 0, 0));
      } else if (edit === EDIT.change) {
        const like = old[at++] ?? refuseSnapshot();
        items.push(this.read(like, like.words, 0, 0, 0));
      } else {
        const most = Math.min(length - items.length, old.length - at);
        const run = coder.number(numbers);
        if (run >= most) refuseSnapshot();
        for (const end = at + (run || most); at < end; at++) {
          this.spend(old[at]!.weight - kind.weight);
          items.push(old[at]!);
        }
      }
    }
    return { bytes: NO_TAIL.bytes, items, weight: items.reduce((n, item) => n + item.weight, 0) };
  }

  /** The tails that were kept count too. The others were counted before they were made. */
  private weigh(base: Row, tails: Tail[]): number {
    let weight = base.kind.weight;
    for (let i = 0; i < tails.length; i++) {
      const tail = tails[i]!;
      if (tail === base.tails[i]) this.spend(tail.weight);
      weight += tail.weight;
    }
    return weight;
  }

  private spend(weight: number): void {
    checkLimits(this.limits, 0, (this.weight += weight));
  }
}
