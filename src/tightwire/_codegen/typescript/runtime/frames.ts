import type { IdMap } from "./idMap.js";
import type { Row } from "./layout.js";
import { NO_STEPS, type Steps } from "./rows.js";
import type { Statistics } from "./statistics.js";

/** How many packets a frame may wait to be merged. */
export const MOST_AGE = 64;
/** A history that is none of the usual sixteen. */
export const SPAWNED = 20;
export const MOST_EXAMPLES = 128;

export const MARK = {
  none: 0,
  /** The packet gave its row as the present one. */
  fresh: 1,
  /** It has no row, since it left `visible`. */
  hidden: 2,
  /** It has no row, but an entity that was first shown since its `born` stays in the view. */
  ousted: 3,
  /** A keyframe says that its row is not the present one. */
  stale: 4,
} as const;

/** What a packet says of one id. With no row, it is a removal. */
export interface Entry {
  readonly id: number;
  readonly row: Row | null;
  /** Its last change: what it was made to, if that is known, and the packets that it took. */
  readonly before: Row | null;
  readonly steps: Steps;
  readonly span: number;
  /** Whether it changed in each of its last four steps, and the packet that said so. */
  readonly history: number;
  readonly stamp: number;
  /** Whatever was seen with this id before that sequence is another entity. */
  readonly born: number;
  readonly mark: number;
}

/** The entities as the sender knows that the receiver has them. */
export type Base = IdMap<Entry>;

export const NO_ENTRIES: readonly Entry[] = [];

export function removal(id: number, stamp: number, mark: number = MARK.none, born = 0): Entry {
  return { id, row: null, before: null, steps: NO_STEPS, span: 0, history: 0, stamp, born, mark };
}

/** Merges two lists that ascend by id. Where both have an id, `over` wins. */
export function overlay(under: readonly Entry[], over: readonly Entry[]): readonly Entry[] {
  if (over.length === 0) return under;
  if (under.length === 0) return over;
  const merged: Entry[] = [];
  let i = 0;
  for (const entry of over) {
    while (i < under.length && under[i]!.id < entry.id) merged.push(under[i++]!);
    if (i < under.length && under[i]!.id === entry.id) i++;
    merged.push(entry);
  }
  while (i < under.length) merged.push(under[i++]!);
  return merged;
}

/** The last row that spawned or was removed for each of the latest ids, oldest first. */
export class Examples {
  private ids: number[] = [];
  private rows: Row[] = [];

  of(id: number): Row | null {
    const at = this.ids.indexOf(id);
    return at < 0 ? null : this.rows[at]!;
  }

  /** The latest is 0. */
  latest(back: number): Row | null {
    return back < this.rows.length ? this.rows[this.rows.length - 1 - back]! : null;
  }

  add(id: number, row: Row): void {
    const { ids, rows } = this;
    let at = ids.indexOf(id);
    if (at < 0) at = ids.length % MOST_EXAMPLES;
    for (; at < ids.length - 1; at++) {
      ids[at] = ids[at + 1]!;
      rows[at] = rows[at + 1]!;
    }
    ids[at] = id;
    rows[at] = row;
  }

  copy(): Examples {
    const copy = new Examples();
    copy.ids = this.ids.slice();
    copy.rows = this.rows.slice();
    return copy;
  }
}

/** One state of an entity that is too large for a packet, coded by itself and sent in pieces. */
export class Parcel {
  /** The packet at which it was made. */
  readonly sequence: number;
  readonly data: Uint8Array;
  /** For each byte, whether a packet that was taken had it. */
  readonly have: Uint8Array;
  missing: number;
  /** What the data says, once that is known. */
  entry: Entry | null = null;

  constructor(sequence: number, size: number) {
    this.sequence = sequence;
    this.data = new Uint8Array(size);
    this.have = new Uint8Array(size);
    this.missing = size;
  }
}

/** A run of a parcel's bytes, of which `gained` were missing. */
export interface Piece {
  readonly parcel: Parcel;
  readonly start: number;
  readonly end: number;
  readonly gained: number;
}

/** One packet: what it does to the base, and all that a later one starts from. */
export interface Frame {
  sequence: number;
  /** How many packets back its baseline is. */
  age: number;
  /** As a signed 32-bit number. */
  digest: number;
  /** Some entities waited. With `listed`, those of the base are all in `watch`. */
  partial: boolean;
  listed: boolean;
  isKeyframe: boolean;
  /** The sender's, and what each packet adds to it. */
  tick: number | null;
  rate: number;
  stats: Statistics;
  examples: Examples;
  patch: readonly Entry[];
  /** Those that are likely to change next. Of a partial frame's, only the ids count. */
  watch: readonly Entry[];
  piece: Piece | null;
}

/** A frame that goes on from `baseline`, or else from nothing. */
export function frameAfter(baseline: Frame | null, stats: Statistics): Frame {
  return {
    sequence: 0,
    age: 1,
    digest: 0,
    partial: false,
    listed: false,
    isKeyframe: false,
    tick: baseline && baseline.tick,
    rate: baseline ? baseline.rate : 0,
    stats,
    examples: baseline ? baseline.examples : new Examples(),
    patch: NO_ENTRIES,
    watch: NO_ENTRIES,
    piece: null,
  };
}
