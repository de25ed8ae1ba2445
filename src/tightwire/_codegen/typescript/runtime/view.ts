import type { Entities } from "./entities.js";
import { type Base, type Entry, type Frame, MARK, NO_ENTRIES, overlay, removal } from "./frames.js";
import { IdMap } from "./idMap.js";
import { type Row, sameRow } from "./layout.js";
import { checkLimits, type SnapshotLimits } from "./rows.js";

/** The name of a field of any kind of entity in `T`. */
export type FieldName<T> = T extends object ? Exclude<keyof T & string, "$type"> : never;

/**
 * What one packet did to a receiver's `world`. An id that now has another entity is in both
 * `removed` and `spawned`, so handle removals first.
 */
export interface SnapshotChanges<T> {
  readonly spawned: ReadonlyMap<number, T>;
  /** The names of the fields that changed, in the order of their declaration. */
  readonly changed: ReadonlyMap<number, readonly FieldName<T>[]>;
  /** The last state of each. */
  readonly removed: ReadonlyMap<number, T>;
  /** The ids among `removed` that only left the sender's `visible`. */
  readonly hidden: ReadonlySet<number>;
}

interface Shown<T> {
  readonly id: number;
  /** Null if it is to be shown no more. */
  readonly row: Row | null;
  /** The packet that first showed it. */
  readonly seen: number;
  entity: T | undefined;
}

// Most packets spawn and remove nothing, and a Map takes as long to make as an entity to read.
const NO_CHANGES: ReadonlyMap<number, never> = new Map<number, never>();
export const NO_IDS: ReadonlySet<number> = new Set();

/** What a frame is going to do to the view. */
interface Plan<T> {
  readonly updates: Shown<T>[];
  length: number;
  count: number;
  weight: number;
  spawned: Map<number, T> | null;
  changed: Map<number, FieldName<T>[]> | null;
  removed: Map<number, T> | null;
  hidden: Set<number> | null;
}

/** The world that a receiver shows, and how a frame changes it. */
export class View<T> {
  readonly world = new Map<number, T>();
  readonly shown = new IdMap<Shown<T>>();
  private readonly entities: Entities<T>;
  private readonly limits: SnapshotLimits;
  /**
   * The ids on which the view, the base and the held frames may not all agree, each stamped with
   * the last packet that touched it. Only these can differ without a packet saying so.
   */
  private unsettled = NO_ENTRIES;

  constructor(entities: Entities<T>, limits: SnapshotLimits) {
    this.entities = entities;
    this.limits = limits;
  }

  /** The ids in a range that the view, the base or a held frame may have. */
  known(first: number, last: number, stamp: number): readonly Entry[] {
    const { unsettled } = this;
    let at = 0;
    for (let high = unsettled.length; at < high;) {
      const middle = (at + high) >>> 1;
      if (unsettled[middle]!.id < first) at = middle + 1;
      else high = middle;
    }
    const others: Entry[] = [];
    for (; at < unsettled.length && unsettled[at]!.id <= last; at++) {
      others.push(removal(unsettled[at]!.id, stamp));
    }
    const shown = Array.from(this.shown.ids.between(first, last), (id) => removal(id, stamp));
    return overlay(shown, others);
  }

  /** A new world of new entities, in order of id. */
  copy(): Map<number, T> {
    const { shown } = this;
    const world = new Map<number, T>();
    for (let i = 0; i < shown.ids.count; i++) {
      const id = shown.ids.at(i);
      world.set(id, this.entities.make(id, shown.get(id)!.row!));
    }
    return world;
  }

  /**
   * Follows a frame, or throws and stays as it was. It also completes the frame's patch, so that
   * the patch holds whichever others are merged first.
   *
   * `reach` is how far back a packet may be that has not been merged. With `rebased` the base has
   * been emptied. With `anew` the frame is another sender's.
   */
  show(frame: Frame, base: Base, reach: number, rebased: boolean, anew: boolean) {
    const { patch, sequence: now } = frame;
    const plan: Plan<T> = {
      updates: new Array(patch.length),
      length: 0,
      count: this.world.size,
      weight: this.shown.weight,
      spawned: null,
      changed: null,
      removed: null,
      hidden: null,
    };
    const earlier = rebased || anew ? this.known(0, 0xffffffff, now) : this.unsettled;
    let unsettled: Entry[] | undefined;
    let implied: Entry[] | undefined;
    let i = 0;
    for (let j = 0; j < earlier.length; j++) {
      let { id, stamp } = earlier[j]!;
      while (i < patch.length && patch[i]!.id < id) this.consider(plan, patch[i++]!, now, anew);
      if (i < patch.length && patch[i]!.id === id) continue;
      const held = base.get(id) ?? removal(id, now);
      const same = sameRow(held.row, this.shown.get(id)?.row ?? null);
      if (same && now - stamp >= reach) continue;
      if (anew || !frame.partial) {
        (implied ??= []).push(held);
        if (!same) this.consider(plan, held, (stamp = now), anew);
      }
      (unsettled ??= []).push(removal(id, stamp));
    }
    while (i < patch.length) this.consider(plan, patch[i++]!, now, anew);
    const changes = this.commit(plan);
    this.unsettled = unsettled ? overlay(patch, unsettled) : patch;
    if (implied) frame.patch = overlay(patch, implied);
    return changes;
  }

  private consider(plan: Plan<T>, entry: Entry, now: number, anew: boolean): void {
    const { id, row } = entry;
    const old = this.shown.get(id);
    // A keyframe can also lead back to before an entity was shown.
    const isSame = old !== undefined && !anew && entry.born <= old.seen && old.seen <= now;
    let seen = now;
    if (isSame && row !== null && row.kind === old.row!.kind) {
      const names = row === old.row ? null : this.entities.changedFields(old.row!, entry);
      if (names === null) return;
      (plan.changed ??= new Map()).set(id, names);
      seen = old.seen;
    } else if (old === undefined ? row === null : isSame && entry.mark === MARK.ousted) {
      return;
    } else {
      if (old) (plan.removed ??= new Map()).set(id, old.entity);
      if (isSame && entry.mark === MARK.hidden) (plan.hidden ??= new Set()).add(id);
      plan.count += +(row !== null) - +(old !== undefined);
    }
    plan.weight += (row?.weight ?? 0) - (old?.row!.weight ?? 0);
    plan.updates[plan.length++] = { id, row, seen, entity: undefined };
  }

  private commit(plan: Plan<T>): SnapshotChanges<T> {
    const { updates, changed, removed, hidden } = plan;
    const { world } = this;
    checkLimits(this.limits, plan.count, plan.weight);
    for (let i = 0; i < plan.length; i++) {
      const update = updates[i]!;
      if (update.row) update.entity = this.entities.make(update.id, update.row);
    }
    // Nothing can be refused from here on.
    for (let i = 0; i < plan.length; i++) {
      const update = updates[i]!;
      const { id, row, entity } = update;
      const old = this.shown.exchange(id, update);
      if (row) world.set(id, entity!);
      else world.delete(id);
      if (row && (!old || removed?.has(id))) (plan.spawned ??= new Map()).set(id, entity);
    }
    return {
      spawned: plan.spawned ?? NO_CHANGES,
      changed: changed ?? NO_CHANGES,
      removed: removed ?? NO_CHANGES,
      hidden: hidden ?? NO_IDS,
    };
  }
}
