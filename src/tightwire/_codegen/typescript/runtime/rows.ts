import { type Column, type Kind, NO_TAIL, type Row, sameTail, type Tail } from "./layout.js";
import { afterZero, type RangeDecoder, refuseSnapshot } from "./rangeDecoder.js";
import { MEMORY, OWN_CELLS, OWN_TABLES, TABLE } from "./statistics.js";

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

/** For each column in which a row differs from the one before: its index, and by how much. */
export type Steps = readonly number[];
// Made as the others are, so that an engine sees one sort of array.
export const NO_STEPS: Steps = new Array<number>(0);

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
const { sign: SIGN, lean: LEAN, end: STRIDE } = OWN_CELLS;
const { token: TOKEN, later: LATER, slot: SLOT } = OWN_TABLES;
const { recent: RECENT, trend: TREND } = MEMORY;

export function wrapWord(number: number, size: number): number {
  return number >= 0 && number < size ? number : modulo(number, size);
}

function modulo(number: number, size: number): number {
  return (((number % size) + size) % size) >>> 0;
}

/** A step that is `scale` 256ths as long. */
function scaled(step: number, scale: number): number {
  const product = step * scale + 128;
  return (product | 0) === product ? product >> 8 : Math.floor(product / 256);
}

/** The shorter way round from one word of a column to another. It fits in 32 signed bits. */
export function stepBetween(from: number, to: number, size: number): number {
  const step = to - from;
  return (2 * step >= size ? step - size : 2 * step < -size ? step + size : step) | 0;
}

function slotOf(word: number): number {
  return Math.imul(word, 0x9e3779b1) >>> 28;
}

/**
 * Passes columns that did not change, up to `end`, and returns the first that it leaves to
 * `coder.bit`. Most columns end here, in a loop that is small enough to stay in registers.
 */
function skipUnchanged(
  coder: RangeDecoder,
  words: readonly number[],
  zeros: readonly number[],
  i: number,
  end: number,
  first: number,
  run: number,
): number {
  const { cells, code } = coder;
  let { range } = coder;
  for (let own = (first + Math.imul(i, STRIDE)) | 0; i < end; i++, own = (own + STRIDE) | 0) {
    const place = (own + run + +(words[i] === zeros[i])) | 0;
    const cell = cells[place]!;
    const bound = Math.imul(range >>> 12, cell >> 4);
    if (code >>> 0 >= bound >>> 0 || bound >>> 24 === 0) break;
    range = bound;
    if (cell !== SETTLED) cells[place] = afterZero(cell);
    run = (run << 1) & 14;
  }
  coder.range = range;
  return i;
}

/** Reads rows against earlier ones: their numbers, their blobs and their lists. */
export class RowReader {
  /** Of all that has been read since the last `reset`. */
  private weight = 0;
  /** Steps as they are read. Those up to `noted` are in use, and the last row's stop at `end`. */
  private readonly notes: Int32Array;
  private noted = 0;
  private end = 0;
  private readonly coder: RangeDecoder;
  private readonly limits: SnapshotLimits;

  constructor(coder: RangeDecoder, limits: SnapshotLimits, columnCount: number) {
    this.notes = new Int32Array(2 * columnCount);
    this.coder = coder;
    this.limits = limits;
  }

  reset(): void {
    this.weight = this.noted = 0;
  }

  /** `last` is how `base` came to be, and `calm` the situation of a column that is not in it. */
  read(base: Row, last: Steps, calm: number, scale: number, moving: number): Row {
    const { coder } = this;
    const { kind } = base;
    const { columns } = kind;
    const zeros = kind.blank.words;
    const words = base.words.slice();
    const tails = base.tails.length === 0 ? null : base.tails.slice();
    const count = words.length;
    const first = count === 0 ? 0 : columns[0]!.cells + moving * 16;
    // An item's steps are noted above those of the row that it is in, and then written over.
    const start = this.noted;
    // Whether each of the last three columns changed, times two.
    let run = 14;
    for (let i = 0, next = 0; i < count; i++) {
      const moved = next < last.length ? last[next]! : count;
      if (i < moved) {
        const from = i;
        i = skipUnchanged(coder, words, zeros, i, moved, first + (calm << 5), run);
        if (i === count) break;
        run = (run << Math.min(i - from, 3)) & 14;
      }
      let change = 0;
      if (i === moved) {
        change = last[next + 1]!;
        next += 2;
      }
      const situation = change === 0 ? calm : SITUATIONS[32 - Math.clz32(Math.abs(change | 0))]!;
      const old = words[i]!;
      const cell = first + Math.imul(i, STRIDE) + (situation << 5) + run + +(old === zeros[i]);
      run = (run << 1) & 14;
      if (coder.bit(cell | 0) === 0) continue;
      run |= 2;
      const column = columns[i]!;
      if (column.size === 2) {
        words[i] = 1 - old;
        this.note(i, -1);
      } else if (column.size !== 0) {
        words[i] = this.readWord(i, column, situation, old >>> 0, change, scale);
      } else {
        words[i] = this.readTail(column, tails!, i, old);
      }
    }
    this.end = this.noted;
    this.noted = start;
    if (tails === null) return { kind, words, tails: base.tails, weight: kind.weight };
    return { kind, words, tails, weight: this.weigh(base, tails) };
  }

  /** Those of the entity that was read last. */
  steps(): Steps {
    const { notes, end } = this;
    const steps = new Array<number>(end);
    for (let i = 0; i < end; i++) steps[i] = notes[i]!;
    return steps;
  }

  private note(column: number, step: number): void {
    const { notes, noted } = this;
    notes[noted] = column;
    notes[noted + 1] = step;
    this.noted = noted + 2;
  }

  private readWord(
    index: number,
    column: Column,
    situation: number,
    old: number,
    change: number,
    scale: number,
  ): number {
    const { coder } = this;
    const { tables } = coder;
    const { size, tables: own } = column;
    const trend = tables[own + TREND]!;
    const ahead = scale === 256 ? change : scaled(change, scale);
    const onward = wrapWord(old + ahead, size);
    let token = coder.symbol(own + TOKEN + situation * TABLE);
    if (token === 15) token += coder.beyond(own + LATER);
    let word = trend > 0 ? onward : old;
    if (token === 0) {
      word = tables[own + RECENT + coder.symbol(own + SLOT + (slotOf(old) >> 2) * TABLE)]! >>> 0;
    } else if (token > 1) {
      word = wrapWord(word + this.readResidual(column, token - 1, old, change), size);
      if (token > 7) tables[own + RECENT + slotOf(word)] = word;
    }
    const step = stepBetween(old, word, size);
    if (step !== 0) this.note(index, step);
    if (onward !== old) {
      const gain = Math.abs(step) - Math.abs(stepBetween(onward, word, size));
      const moved = trend + +(gain > 0) - +(gain < 0);
      if (moved >= -32 && moved <= 32) tables[own + TREND] = moved;
    }
    return word | 0;
  }

  private readResidual(column: Column, width: number, old: number, change: number): number {
    const { coder } = this;
    const { zero, cells } = column;
    if (width > column.widest) refuseSnapshot();
    const room = 32 - width;
    const context =
      (+(change > 0) << 3) |
      (+(change < 0) << 4) |
      (+(old > zero) << 2) |
      (+(Math.clz32(Math.abs(change | 0)) >= room) << 1) |
      +(Math.clz32(Math.abs(old - zero)) >= room);
    const sign = 1 - 2 * coder.toss((cells + SIGN + context) | 0);
    if (width === 1) return sign;
    if (width > 8) return sign * coder.digits(width);
    const top = 2 + coder.toss((cells + LEAN + width - 2) | 0);
    return Math.imul(sign, width === 2 ? top : (top << (width - 2)) + coder.chunk(width - 2));
  }

  /** Replaces `tails[i]`, and returns its new length. */
  private readTail(column: Column, tails: Tail[], i: number, was: number): number {
    const { coder } = this;
    const { cells, tables: own, item } = column;
    const length = coder.bit(cells + OWN_CELLS.sameLength) ? was : coder.number(own + TOKEN);
    this.spend(length * (item ? item.weight : 8));
    const old = tails[i]!;
    tails[i] = item
      ? this.readItems(own, item, old.items, length)
      : this.readBytes(cells, old.bytes, length);
    if (length !== was || !sameTail(old, tails[i]!)) this.note(i, 0);
    return length | 0;
  }

  private readBytes(cells: number, old: Uint8Array, length: number): Tail {
    const { coder } = this;
    const bytes = new Uint8Array(length);
    for (let i = 0, same = 1; i < length; i++) {
      same = i < old.length ? coder.bit(cells + OWN_CELLS.sameByte + same) : 0;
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
        items.push(this.read(like, NO_STEPS, FROM_OTHER, 0, 0));
      } else if (edit === EDIT.change) {
        const like = old[at++] ?? refuseSnapshot();
        items.push(this.read(like, NO_STEPS, 0, 0, 0));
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
