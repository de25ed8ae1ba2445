import { DecodeError } from "./errors.js";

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
  const uses = cell & 15;
  const step = ((4095 - (cell >> 4)) * RATES[uses]! + 57344) >> 16;
  return cell + (step << 4) + ((uses - 15) >>> 31);
}

/**
 * Reads the body of a snapshot. Cells and tables are given by their place in `counts`. A cell is a
 * chance over four bits of uses, and a table is sixteen sums and then its uses.
 */
export class RangeDecoder {
  counts: Uint16Array = new Uint16Array(0);
  // These two are unsigned, but kept as signed, which an engine holds without boxing.
  range = 0;
  code = 0;
  private packet: Uint8Array = NO_PACKET;
  private next = 0;
  private end = 0;

  start(packet: Uint8Array, start: number, end: number, counts: Uint16Array): void {
    this.packet = packet;
    this.next = start;
    this.end = end;
    this.counts = counts;
    this.range = -1;
    this.code = (this.byte() << 24) | (this.byte() << 16) | (this.byte() << 8) | this.byte();
    if (this.code === -1) refuseSnapshot();
  }

  requireEnd(): void {
    if (this.next < this.end) refuseSnapshot();
  }

  /** Lets go of the caller's bytes. */
  release(): void {
    this.packet = NO_PACKET;
  }

  /** It has no branch on the result, which is often as likely as not. */
  bit(place: number): number {
    const { counts, range, code } = this;
    const cell = counts[place]!;
    const bound = Math.imul(range >>> 12, cell >> 4);
    const result = +(code >>> 0 >= bound >>> 0);
    const ifOne = (0 - result) | 0;
    this.code = (code - (bound & ifOne)) | 0;
    this.range = (bound + ((range - bound - bound) & ifOne)) | 0;
    const uses = cell & 15;
    const distance = ((cell >> 4) ^ (4095 & ~ifOne)) + ifOne;
    const step = (Math.imul(distance, RATES[uses]!) + 57344) >> 16;
    counts[place] = cell + (((step ^ ifOne) + result) << 4) + ((uses - 15) >>> 31);
    if (this.range >>> 24 === 0) this.widen();
    return result;
  }

  symbol(table: number): number {
    const { counts } = this;
    const unit = this.range >>> 15;
    const point = ((this.code >>> 0) / unit) >>> 0;
    if (point >= 32768) refuseSnapshot();
    const uses = counts[table + 16]!;
    const rate = RATES[uses]! >> 1;
    if (uses < 15) counts[table + 16] = uses + 1;
    let result = 0;
    let start = 0;
    let sum = counts[table]!;
    while (point > sum + result) {
      counts[table + result] = sum + (Math.imul(0 - sum, rate) >> 16);
      start = sum + ++result;
      sum = counts[table + result]!;
    }
    this.code = (this.code - Math.imul(start, unit)) | 0;
    this.range = Math.imul(sum + result + 1 - start, unit);
    // The sums ascend to 32752, so none moves after the first that does not.
    for (let at = table + result, step; (step = Math.imul(32752 - sum, rate) >> 16) !== 0;) {
      counts[at] = sum + step;
      sum = counts[++at]!;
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

  /** 0 to 45, from the table `first` and the two at `later`. */
  small(first: number, later: number): number {
    let sum = this.symbol(first);
    if (sum === 15) sum += this.symbol(later);
    if (sum === 30) sum += this.symbol(later + 17);
    return sum;
  }

  /** Up to 32 bits, from three tables in a row. */
  number(tables: number): number {
    const width = this.small(tables, tables + 17);
    return width > 32 ? refuseSnapshot() : this.digits(width);
  }

  private widen(): void {
    do {
      this.range <<= 8;
      this.code = (this.code << 8) | this.byte();
    } while (this.range >>> 24 === 0);
  }

  private byte(): number {
    const at = this.next++;
    if (at < this.end) return this.packet[at]!;
    return at < this.end + MOST_IMPLIED ? 0 : refuseSnapshot();
  }
}
