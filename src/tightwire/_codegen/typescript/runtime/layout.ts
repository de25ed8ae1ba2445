import { sameBytes } from "./choices.js";
import { widthOf } from "./rangeDecoder.js";
import { cellsOf, freshStatistics, type Statistics, tablesOf } from "./statistics.js";

/** A column as generated code states it. With a size of 0 it is a blob, or a list of `item`s. */
export type DeclaredColumn = [
  size: number,
  zero: number,
  guards: number,
  field: number,
  itemWeight?: number,
  item?: DeclaredColumn[],
];

export interface Column {
  readonly size: number;
  readonly zero: number;
  /** If its word is 0, so many columns after it mean nothing. */
  readonly guards: number;
  /** Its place among the entity's fields, or -1 if it belongs to no one of them. */
  readonly field: number;
  /** The width of its word in the packed form, and that of its largest residual. */
  readonly bits: number;
  readonly widest: number;
  /** Where its own statistics start. */
  readonly cells: number;
  readonly tables: number;
  item: Kind | null;
}

/** The contents of a blob or a list. */
export interface Tail {
  readonly bytes: Uint8Array;
  readonly items: readonly Row[];
  readonly weight: number;
}

export const NO_TAIL: Tail = { bytes: new Uint8Array(0), items: [], weight: 0 };

/** One state of an entity or of a list's item. It is never modified, so frames share it. */
export interface Row {
  readonly kind: Kind;
  /**
   * For each column its word, or the length of its tail. They are kept as signed 32-bit numbers in
   * a plain array, which is many times quicker to make than a typed one.
   */
  readonly words: readonly number[];
  /** By column. It is empty if the kind has only numbers. */
  readonly tails: readonly Tail[];
  /** The bits that it counts for against `maxBlobBytes`. */
  readonly weight: number;
}

/** A kind of entity, or the items of one list. */
export class Kind {
  /** Among the kinds of entity. */
  readonly index: number;
  /** Of an item, without its tails. */
  readonly weight: number;
  readonly columns: Column[];
  readonly blank: Row;

  /** Adds its columns to `all`, and after them those of its lists. */
  constructor(index: number, weight: number, declared: DeclaredColumn[], all: Column[]) {
    this.index = index;
    this.weight = weight;
    this.columns = declared.map(([size, zero, guards, field], i) => ({
      size,
      zero,
      guards,
      field,
      bits: widthOf(size - 1),
      widest: widthOf(size / 2),
      cells: cellsOf(all.length + i),
      tables: tablesOf(all.length + i),
      item: null,
    }));
    all.push(...this.columns);
    declared.forEach(([, , , , itemWeight = 0, item], i) => {
      if (item) this.columns[i]!.item = new Kind(0, itemWeight, item, all);
    });
    const words: number[] = [];
    for (const { zero } of this.columns) words.push(zero | 0);
    const tails = this.columns.some(({ size }) => size === 0) ? words.map(() => NO_TAIL) : [];
    this.blank = { kind: this, words, tails, weight };
  }
}

/** The kinds of entity, and what follows from their columns. */
export class Layout {
  readonly kinds: Kind[];
  /** With those of lists, in the order of their statistics. */
  readonly columns: Column[] = [];
  readonly fresh: Statistics;

  constructor(kinds: DeclaredColumn[][]) {
    this.kinds = kinds.map((columns, index) => new Kind(index, 0, columns, this.columns));
    this.fresh = freshStatistics(this.columns.map(({ zero }) => zero));
  }
}

export function sameRow(a: Row | null, b: Row | null): boolean {
  if (a === b) return true;
  if (a === null || b === null || a.kind !== b.kind) return false;
  for (let i = 0; i < a.words.length; i++) if (a.words[i] !== b.words[i]) return false;
  return a.tails.every((tail, i) => sameTail(tail, b.tails[i]!));
}

/** For two of the same length. */
export function sameTail(a: Tail, b: Tail): boolean {
  if (a === b) return true;
  return sameBytes(a.bytes, b.bytes) && a.items.every((item, i) => sameRow(item, b.items[i]!));
}
