import type { Row } from "./layout.js";

/** Ids in ascending order, with a gap where the last edit was. A sweep of edits is then linear. */
export class SortedIds {
  count = 0;
  private ids = new Uint32Array(16);
  private gap = 0;

  /** The id that has `rank` others below it. */
  at(rank: number): number {
    return this.ids[rank < this.gap ? rank : rank + this.ids.length - this.count]!;
  }

  /** How many are below `id`. */
  rank(id: number): number {
    let low = 0;
    for (let high = this.count; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.at(middle) < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Of the ids from `from` up that are not here, the one after the first `skipped`. */
  free(from: number, skipped: number): number {
    let low = this.rank(from);
    const freeBelow = from - low + skipped;
    for (let high = this.count; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.at(middle) - middle <= freeBelow) low = middle + 1;
      else high = middle;
    }
    return freeBelow + low;
  }

  *between(first: number, last: number): Iterable<number> {
    for (let i = this.rank(first); i < this.count && this.at(i) <= last; i++) yield this.at(i);
  }

  add(id: number): void {
    if (this.count === this.ids.length) {
      const larger = new Uint32Array(2 * this.count);
      larger.set(this.ids);
      this.ids = larger;
      this.gap = this.count;
    }
    this.moveGap(this.rank(id));
    this.ids[this.gap++] = id;
    this.count++;
  }

  delete(id: number): void {
    this.moveGap(this.rank(id));
    this.count--;
  }

  private moveGap(to: number): void {
    const { ids, gap } = this;
    const width = ids.length - this.count;
    if (to < gap) ids.copyWithin(to + width, to, gap);
    if (to > gap) ids.copyWithin(gap, gap + width, to + width);
    this.gap = to;
  }
}

interface Box<V> {
  readonly id: number;
  value: V;
}

const CACHE_SIZE = 256;

/** What is known of each id, and the weight of all their rows. */
export class IdMap<V extends { readonly row: Row | null }> {
  readonly ids = new SortedIds();
  weight = 0;
  private readonly boxes = new Map<number, Box<V>>();
  /** By the low bits of an id. Packet after packet names the same few, and a Map is slower. */
  private readonly cache = new Array<Box<V> | undefined>(CACHE_SIZE).fill(undefined);

  get(id: number): V | undefined {
    return this.find(id)?.value;
  }

  /** Returns what was there. A value that has no row takes the id out. */
  exchange(id: number, value: V): V | undefined {
    const box = this.find(id);
    if (!box || !value.row) return this.addOrDelete(id, box?.value, value);
    const old = box.value;
    this.weight += value.row.weight - old.row!.weight;
    box.value = value;
    return old;
  }

  private find(id: number): Box<V> | undefined {
    const slot = id & (CACHE_SIZE - 1);
    const box = this.cache[slot];
    return box !== undefined && box.id === id ? box : (this.cache[slot] = this.boxes.get(id));
  }

  private addOrDelete(id: number, old: V | undefined, value: V): V | undefined {
    if (old) {
      this.weight -= old.row!.weight;
      this.cache[id & (CACHE_SIZE - 1)] = undefined;
      this.boxes.delete(id);
      this.ids.delete(id);
    } else if (value.row) {
      this.weight += value.row.weight;
      this.boxes.set(id, { id, value });
      this.ids.add(id);
    }
    return old;
  }
}
