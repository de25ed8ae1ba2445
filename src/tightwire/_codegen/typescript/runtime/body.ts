import {
  type Base,
  type Entry,
  type Examples,
  type Frame,
  frameAfter,
  MARK,
  Parcel,
  type Piece,
  SPAWNED,
} from "./frames.js";
import type { Layout, Row } from "./layout.js";
import { RangeDecoder, refuseSnapshot, widthOf } from "./rangeDecoder.js";
import { FROM_OTHER, NO_STEPS, RowReader, type SnapshotLimits } from "./rows.js";
import { CELLS, copyStatistics, TABLE, TABLES } from "./statistics.js";

/** Reads the parts of a packet's body into a frame. One serves for packet after packet. */
export class SnapshotBody {
  readonly layout: Layout;
  readonly limits: SnapshotLimits;
  readonly coder = new RangeDecoder();
  readonly rows: RowReader;
  frame: Frame;
  /** The baseline's examples, if they must be copied before one is added. */
  private borrowed: Examples | null = null;

  constructor(layout: Layout, limits: SnapshotLimits) {
    this.layout = layout;
    this.limits = limits;
    this.rows = new RowReader(this.coder, limits, layout.columns.length);
    this.frame = frameAfter(null, layout.fresh);
  }

  start(frame: Frame, packet: Uint8Array, start: number, end: number, borrows: boolean): void {
    this.frame = frame;
    this.borrowed = borrows ? frame.examples : null;
    this.rows.reset();
    this.coder.start(packet, start, end, frame.stats);
  }

  readHeading(): void {
    const { coder, frame } = this;
    const { tick, age } = frame;
    frame.partial = coder.bit(CELLS.partial) === 1;
    if (!coder.bit(CELLS.offBeat)) {
      if (tick !== null) frame.tick = (tick + age * frame.rate) >>> 0;
    } else if (!coder.bit(CELLS.hasTick)) {
      frame.tick = null;
    } else {
      const step = coder.number(TABLES.tick);
      frame.rate = tick === null ? 1 : Math.floor(step / age);
      frame.tick = ((tick ?? 0) + step) >>> 0;
    }
  }

  /** `history` is what that of `old` counts as. */
  readChange(old: Entry, history: number): Entry {
    const { sequence: stamp, age } = this.frame;
    const before = old.row!;
    const span = history ? Math.min(stamp - old.stamp, 255) : age;
    const scale = history ? ((span << 8) / old.span) | 0 : 0;
    const row = this.rows.read(before, history ? old.steps : NO_STEPS, 0, scale, history & 1);
    history = (history * 2 + 1) & 15;
    const steps = this.rows.steps();
    return { id: old.id, row, before, steps, span, history, stamp, born: 0, mark: MARK.fresh };
  }

  /** `own` is the row that the base has for the id, if any. */
  readSpawn(id: number, own: Row | null): Entry {
    const { coder } = this;
    const { examples, sequence: stamp } = this.frame;
    const { kinds } = this.layout;
    const born = this.readBorn(own !== null);
    const kind = kinds[kinds.length > 1 ? coder.number(TABLES.kind) : 0] ?? refuseSnapshot();
    own ??= examples.of(id);
    if (own?.kind !== kind) own = null;
    const source = coder.number(TABLES.source + (own ? 3 * TABLE : 0));
    const like = source === 0 ? kind.blank : source === 1 ? own : examples.latest(source - 2);
    if (like?.kind !== kind) return refuseSnapshot();
    const row = this.rows.read(like, NO_STEPS, FROM_OTHER + +(source === 1), 0, 0);
    return {
      id,
      row,
      before: null,
      steps: NO_STEPS,
      span: 1,
      history: SPAWNED,
      stamp,
      born,
      mark: MARK.fresh,
    };
  }

  readBorn(inBase: boolean): number {
    const lived = this.coder.number(TABLES.lived + (inBase ? 3 * TABLE : 0));
    if (lived > this.frame.sequence) refuseSnapshot();
    return lived && this.frame.sequence + 1 - lived;
  }

  /** For each row that spawns or is removed. */
  remember({ id, row }: Entry): void {
    const { frame } = this;
    if (frame.examples === this.borrowed) frame.examples = frame.examples.copy();
    frame.examples.add(id, row!);
  }

  /** Gives `held` if that is the one named, and else a new one. */
  readParcel(held: Parcel | null): Parcel {
    const sequence = this.frame.sequence - this.coder.number(TABLES.misc);
    const size = this.coder.number(TABLES.misc);
    const most = Math.min(16 * this.limits.maxBlobBytes + 2 ** 17, 2 ** 30);
    if (sequence <= 0 || size === 0 || size > most) refuseSnapshot();
    const isHeld = held?.sequence === sequence && held.data.length === size;
    return isHeld ? held : new Parcel(sequence, size);
  }

  /** Only bytes that are still missing are written, so a refused packet spoils nothing. */
  readBytes(parcel: Parcel, start: number, end: number): Piece {
    let gained = 0;
    for (let i = start; i < end; i++) {
      const byte = this.coder.chunk(8);
      if (parcel.have[i]) continue;
      parcel.data[i] = byte;
      gained++;
    }
    return (this.frame.piece = { parcel, start, end, gained });
  }

  /** Gives the parcel's entity, if all of it has now come. */
  readPiece(held: Parcel | null, base: Base): Entry | null {
    const { coder } = this;
    const parcel = this.readParcel(held);
    const size = parcel.data.length;
    const start = coder.raw(widthOf(size));
    const end = start + coder.raw(widthOf(size));
    if (end > size) refuseSnapshot();
    if (this.readBytes(parcel, start, end).gained < parcel.missing) return null;
    if (parcel.missing)
      parcel.entry = new SnapshotBody(this.layout, this.limits).open(parcel, base);
    return { ...parcel.entry!, stamp: this.frame.sequence, mark: MARK.none };
  }

  private open({ data, sequence }: Parcel, base: Base): Entry {
    this.start(frameAfter(null, copyStatistics(this.layout.fresh)), data, 0, data.length, false);
    this.frame.sequence = sequence;
    const id = this.coder.raw(32);
    const own = this.coder.chunk(1) ? (base.get(id) ?? refuseSnapshot()).row : null;
    const entry = this.readSpawn(id, own);
    this.coder.requireEnd();
    return entry;
  }
}
