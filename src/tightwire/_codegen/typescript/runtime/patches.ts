import type { SnapshotBody } from "./body.js";
import {
  type Base,
  type Entry,
  type Frame,
  MARK,
  NO_ENTRIES,
  overlay,
  type Parcel,
  removal,
} from "./frames.js";
import { refuseSnapshot } from "./rangeDecoder.js";
import { checkLimits } from "./rows.js";
import { CELLS, TABLE, TABLES } from "./statistics.js";
import type { View } from "./view.js";

/** The first three after `end` are also the outcomes of an entity that is watched. */
const ACTION = {
  end: 0,
  change: 1,
  remove: 2,
  hide: 3,
  replace: 4,
  toggle: 5,
  spawn: 6,
  removeIds: 7,
  hideId: 8,
  oust: 9,
  rewind: 10,
  piece: 11,
} as const;
const MOST_SWEEPS = 16;

/** Reads what a packet says of each id. The bytes may be anything. */
export class PatchReader {
  private readonly body: SnapshotBody;
  private readonly view: Pick<View<unknown>, "known">;
  private horizon = 0;
  private rowCount = 0;

  constructor(body: SnapshotBody, view: Pick<View<unknown>, "known">) {
    this.body = body;
    this.view = view;
  }

  /** Fills in the body's frame. A history counts only if its stamp is at least `horizon`. */
  read(base: Base, horizon: number, against: Frame | null, parcel: Parcel | null): void {
    const { body } = this;
    const { coder, frame } = body;
    this.horizon = horizon;
    this.rowCount = 0;
    body.readHeading();
    let watch = against ? against.watch : NO_ENTRIES;
    if (against?.partial) watch = watch.flatMap(({ id }) => base.get(id) ?? []);
    if (frame.partial) frame.watch = watch;
    else frame.patch = this.readOutcomes(watch);
    const action = coder.symbol(TABLES.action);
    if (action !== ACTION.end) this.readActions(action, base, parcel);
    if (frame.partial) frame.listed = coder.bit(CELLS.listed) === 1;
    else frame.watch = withHistory(frame.patch);
  }

  private readOutcomes(watch: readonly Entry[]): Entry[] {
    const { coder } = this.body;
    const stamp = this.body.frame.sequence;
    const patch = watch.slice();
    for (let i = 0, outcome = 0; i < patch.length; i++) {
      const old = patch[i]!;
      let history = this.historyOf(old);
      const cells = CELLS.outcome + history * 6 + (outcome === ACTION.change ? 3 : 0);
      for (outcome = 0; outcome < ACTION.hide && coder.bit(cells + outcome);) outcome++;
      if (outcome) {
        patch[i] = this.follow(outcome, old);
      } else {
        const { id, row, before, steps, span, born } = old;
        history = (history * 2) & 15;
        patch[i] = { id, row, before, steps, span, history, stamp, born, mark: MARK.none };
      }
    }
    return patch;
  }

  /** Where two name one id, a record beats a removal by id, and that beats an outcome. */
  private readActions(action: number, base: Base, parcel: Parcel | null): void {
    const { body } = this;
    const { frame } = body;
    let removals = NO_ENTRIES;
    let records = NO_ENTRIES;
    for (let sweeps = 1; ; sweeps++) {
      const sweep: Sweep = { removals: [], records: [], toggles: [] };
      for (let next = 0; action !== ACTION.end && action < ACTION.rewind;) {
        next = this.readAction(action, next, base, sweep) + 1;
        action = body.coder.symbol(TABLES.action + action * TABLE);
      }
      removals = overlay(removals, sweep.removals);
      records = overlay(records, sweep.records);
      if (sweep.toggles.length) frame.watch = toggled(frame.watch, sweep.toggles);
      if (action === ACTION.end) break;
      if (!frame.partial || action > ACTION.piece) refuseSnapshot();
      if (action === ACTION.piece) {
        const entry = body.readPiece(parcel, base);
        if (entry) records = overlay(records, [entry]);
        break;
      }
      if (sweeps === MOST_SWEEPS) refuseSnapshot();
      action = body.coder.symbol(TABLES.action);
    }
    frame.patch = overlay(overlay(frame.patch, removals), records);
  }

  /** Its id is `next` or above. Returns that id, or the last of its range. */
  private readAction(action: number, next: number, base: Base, sweep: Sweep): number {
    const { body } = this;
    const { coder, frame } = body;
    if (!frame.partial && (action === ACTION.toggle || action === ACTION.oust)) refuseSnapshot();
    if (action <= ACTION.toggle) {
      const rank = base.ids.rank(next) + coder.number(TABLES.rank);
      const old = rank < base.ids.count ? base.get(base.ids.at(rank))! : refuseSnapshot();
      if (action === ACTION.toggle) sweep.toggles.push(old);
      else if (action === ACTION.replace) sweep.records.push(this.spawn(old.id, old));
      else sweep.records.push(this.follow(action, old));
      return old.id;
    }
    const isSpawn = action === ACTION.spawn;
    const first = isSpawn
      ? base.ids.free(next, coder.number(TABLES.gap))
      : next + coder.number(TABLES.misc);
    const last = action === ACTION.removeIds ? first + coder.number(TABLES.misc) : first;
    if (last > 0xffffffff) refuseSnapshot();
    if (isSpawn) {
      sweep.records.push(this.spawn(first, null));
      return last;
    }
    const born = action === ACTION.removeIds ? 0 : body.readBorn(false);
    const mark =
      action === ACTION.hideId ? MARK.hidden : action === ACTION.oust ? MARK.ousted : MARK.none;
    for (const { id } of this.view.known(first, last, 0)) {
      sweep.removals.push(removal(id, frame.sequence, mark, born));
    }
    return last;
  }

  private follow(action: number, old: Entry): Entry {
    const { body } = this;
    if (action === ACTION.change) {
      checkLimits(body.limits, ++this.rowCount, 0);
      return body.readChange(old, this.historyOf(old));
    }
    body.remember(old);
    return removal(old.id, body.frame.sequence, action === ACTION.hide ? MARK.hidden : MARK.none);
  }

  private spawn(id: number, old: Entry | null): Entry {
    const { body } = this;
    checkLimits(body.limits, ++this.rowCount, 0);
    const entry = body.readSpawn(id, old && old.row);
    body.remember(entry);
    return entry;
  }

  private historyOf(entry: Entry): number {
    return entry.stamp >= this.horizon ? entry.history : 0;
  }
}

/** The actions between two rewinds, whose ids ascend. */
interface Sweep {
  readonly removals: Entry[];
  readonly records: Entry[];
  readonly toggles: Entry[];
}

function withHistory(patch: readonly Entry[]): readonly Entry[] {
  let i = 0;
  while (i < patch.length && patch[i]!.history) i++;
  if (i === patch.length) return patch;
  const kept = patch.slice(0, i);
  for (; i < patch.length; i++) if (patch[i]!.history) kept.push(patch[i]!);
  return kept;
}

/** Those that are in just one of two lists of the base's entries. */
function toggled(watch: readonly Entry[], toggles: readonly Entry[]): Entry[] {
  const [watched, named] = [new Set(watch), new Set(toggles)];
  return overlay(watch, toggles).filter((entry) => watched.has(entry) !== named.has(entry));
}
