import { DecodeError } from "./errors.js";
import { type Statistics, TABLE } from "./statistics.js";

// prettier-ignore
const RATES = Int32Array.of(
  43691, 26214, 18725, 14564, 11916, 10082, 8192, 6899,
  5958, 5041, 4369, 3641, 3121, 2621, 2185, 1638,
);
/** The zeros that may be read past the end. They bound the work that a packet can cause. */
const MOST_IMPLIED = 8;
const NO_PACKET = new Uint8Array(0);

export function refuseSnapshot(reason = "it passes its check, but cannot be right"): never {
  throw new DecodeError(reason, "snapshot");
}

export function widthOf(number: number): number {
  return 32 - Math.clz32(number);
}

/** What a cell becomes when it has given a 0. */
export function afterZero(cell: number): number {
  const step = (Math.imul(4095 - (cell >> 4), RATES[cell & 15]!) + 57344) >> 16;
  return cell + (step << 4) + (((cell & 15) - 15) >>> 31);
}

function afterOne(cell: number): number {
  const step = (Math.imul((cell >> 4) - 1, RATES[cell & 15]!) + 57344) >> 16;
  return cell - (step << 4) + (((cell & 15) - 15) >>> 31);
}

/** Reads the body of a snapshot. A cell or a table is given by its place in the statistics. */
export class RangeDecoder {
  cells: Uint16Array = new Uint16Array(0);
  tables: Int32Array = new Int32Array(0);
  // These two are unsigned, but kept as signed, which an engine holds without boxing.
  range = 0;
  code = 0;
  private packet: Uint8Array = NO_PACKET;
  private next = 0;
  private end = 0;

  start(packet: Uint8Array, start: number, end: number, stats: Statistics): void {
    this.packet = packet;
    this.next = start + 4;
    this.end = end;
    this.cells = stats.cells;
    this.tables = stats.tables;
    let code = 0;
    for (let at = start; at < start + 4; at++) code = (code << 8) | (at < end ? packet[at]! : 0);
    if (code === -1) refuseSnapshot();
    this.range = -1;
    this.code = code;
  }

  requireEnd(): void {
    if (this.next < this.end) refuseSnapshot();
  }

  /** Lets go of the caller's bytes. */
  release(): void {
    this.packet = NO_PACKET;
  }

  bit(place: number): number {
    const { cells, range, code } = this;
    const cell = cells[place]!;
    const bound = Math.imul(range >>> 12, cell >> 4);
    let result = 0;
    if (code >>> 0 < bound >>> 0) {
      this.range = bound;
      cells[place] = afterZero(cell);
    } else {
      result = 1;
      this.range = (range - bound) | 0;
      this.code = (code - bound) | 0;
      cells[place] = afterOne(cell);
    }
    if (this.range >>> 24 === 0) this.widen();
    return result;
  }

  /** The same with no branch on the result, for a bit that a processor could not guess. */
  toss(place: number): number {
    const { cells, range, code } = this;
    const cell = cells[place]!;
    const bound = Math.imul(range >>> 12, cell >> 4);
    const result = +(code >>> 0 >= bound >>> 0);
    const ifOne = (0 - result) | 0;
    this.code = (code - (bound & ifOne)) | 0;
    this.range = (bound + ((range - bound - bound) & ifOne)) | 0;
    const uses = cell & 15;
    const distance = ((cell >> 4) ^ (4095 & ~ifOne)) + ifOne;
    const step = (Math.imul(distance, RATES[uses]!) + 57344) >> 16;
    cells[place] = cell + (((step ^ ifOne) + result) << 4) + ((uses - 15) >>> 31);
    if (this.range >>> 24 === 0) this.widen();
    return result;
  }

  /**
   * Learning takes most of the time, so it is done on the way, and two sums at once. A sum becomes
   * `(sum * keep + target * rate) >> 16`, which is the specification's step rearranged.
   */
  symbol(table: number): number {
    const { tables } = this;
    const unit = this.range >>> 15;
    const point = ((this.code >>> 0) / unit) >>> 0;
    if (point >= 32768) refuseSnapshot();
    const last = (table + 8) | 0;
    const uses = tables[last]!;
    if (uses < 15) tables[last] = uses + 1;
    const rate = RATES[uses]! >> 1;
    const keep = (65536 - rate) | 0;
    const lift = Math.imul(32752, rate);

    let at = table;
    let pair = tables[at]!;
    let passed = 0;
    // The point, less the index of this pair's second symbol.
    let left = (point - 1) | 0;
    while (left > pair >> 16) {
      passed = pair >> 16;
      tables[at] = (Math.imul(pair & 0xffff, keep) >> 16) | (Math.imul(passed, keep) & ~0xffff);
      left = (left - 2) | 0;
      pair = tables[(at = (at + 1) | 0)]!;
    }
    const first = pair & 0xffff;
    const ifSecond = (first - left - 1) >> 31;
    const result = (point - 1 - left - ifSecond) | 0;
    const start = passed ^ ((passed ^ first) & ifSecond);
    const end = first ^ ((first ^ (pair >> 16)) & ifSecond);
    this.code = (this.code - Math.imul(start + result, unit)) | 0;
    this.range = Math.imul(end - start + 1, unit);

    // The sums ascend towards their target, so none moves after a pair that does not.
    for (let firstLift = lift & ~ifSecond; ; firstLift = lift) {
      const low = (Math.imul(pair & 0xffff, keep) + firstLift) >> 16;
      const moved = low | ((Math.imul(pair >> 16, keep) + lift) & ~0xffff);
      tables[at] = moved;
      if (moved === pair || (at = (at + 1) | 0) === last) break;
      pair = tables[at]!;
    }
    if (this.range >>> 24 === 0) this.widen();
    return result;
  }

  /** Up to 16 bits. */
  chunk(count: number): number {
    const range = this.range >>> count;
    const result = ((this.code >>> 0) / range) >>> 0;
    if (result >>> count !== 0) refuseSnapshot();
    this.code = (this.code - Math.imul(result, range)) | 0;
    this.range = range | 0;
    if (range >>> 24 === 0) this.widen();
    return result;
  }

  /** Up to 48 bits. */
  raw(count: number): number {
    let result = 0;
    for (; count > 16; count -= 16) result = result * 65536 + this.chunk(16);
    return result * (1 << count) + this.chunk(count);
  }

  /** A number of `width` bits, of which the top one is known to be set. */
  digits(width: number): number {
    if (width <= 1) return width;
    if (width <= 17) return (1 << (width - 1)) + this.chunk(width - 1);
    return ((1 << (width - 1)) >>> 0) + this.raw(width - 1);
  }

  /** What follows a symbol of 15: 0 to 30 more, from two tables in a row. */
  beyond(tables: number): number {
    const more = this.symbol(tables);
    return more < 15 ? more : more + this.symbol(tables + TABLE);
  }

  /** Up to 32 bits, from three tables in a row. */
  number(tables: number): number {
    let width = this.symbol(tables);
    if (width === 15) width += this.beyond(tables + TABLE);
    return width > 32 ? refuseSnapshot() : this.digits(width);
  }

  private widen(): void {
    do {
      const at = this.next++;
      this.range <<= 8;
      this.code = (this.code << 8) | (at < this.end ? this.packet[at]! : this.implied());
    } while (this.range >>> 24 === 0);
  }

  private implied(): number {
    return this.next <= this.end + MOST_IMPLIED ? 0 : refuseSnapshot();
  }
}
