/** The length of a table: sixteen sums, two to an item with the first low, and then its uses. */
export const TABLE = 9;

/** Gives each group its place, one after another. Keyframes list them in this order. */
function arrange<Name extends string>(
  length: number,
  counts: Record<Name, number>,
): Record<Name | "end", number> {
  let end = 0;
  const places = Object.entries<number>({ ...counts, end: 0 }).map(([name, count]) => {
    end += count * length;
    return [name, end - count * length];
  });
  return Object.fromEntries(places);
}

// prettier-ignore
export const CELLS = arrange(1, {
  partial: 1, offBeat: 1, hasTick: 1, listed: 1, flag: 1, outcome: 21 * 2 * 3,
});
// prettier-ignore
export const TABLES = arrange(TABLE, {
  age: 2, action: 10, merged: 3, tick: 3, rank: 3, gap: 3, kind: 3, misc: 3, lived: 6, source: 6,
});
// prettier-ignore
export const OWN_CELLS = arrange(1, {
  changed: 8 * 32, sign: 24, lean: 7, sameLength: 1, sameByte: 2,
});
export const OWN_TABLES = arrange(TABLE, { token: 8, later: 2, slot: 4 });
/** A column's tables are followed by its sixteen recent words, and then its trend. */
export const MEMORY = { recent: OWN_TABLES.end, trend: OWN_TABLES.end + 16 };

/** All that the coder has learnt. Each array has the shared ones, and then each column's own. */
export interface Statistics {
  /** A cell is a chance over four bits of uses. */
  readonly cells: Uint16Array;
  readonly tables: Int32Array;
}

export function cellsOf(column: number): number {
  return CELLS.end + column * OWN_CELLS.end;
}

export function tablesOf(column: number): number {
  return TABLES.end + column * (MEMORY.trend + 1);
}

export function setSums(tables: Int32Array, table: number, sums: readonly number[]): void {
  for (let i = 0; i < 8; i++) tables[table + i] = sums[2 * i]! | (sums[2 * i + 1]! << 16);
}

export function freshStatistics(zeros: number[]): Statistics {
  const tables = new Int32Array(tablesOf(zeros.length));
  const sums = Array.from({ length: 16 }, (_, s) => 2047 * (s + 1));
  const reset = (start: number, length: number) => {
    for (let at = 0; at < length; at += TABLE) setSums(tables, start + at, sums);
  };
  reset(0, TABLES.end);
  zeros.forEach((zero, column) => {
    const own = tablesOf(column);
    reset(own, OWN_TABLES.end);
    tables.fill(zero, own + MEMORY.recent, own + MEMORY.trend);
  });
  return { cells: new Uint16Array(cellsOf(zeros.length)).fill(2048 << 4), tables };
}

/** A `spare` one is overwritten, since large typed arrays are slow to make. */
export function copyStatistics(source: Statistics, spare?: Statistics): Statistics {
  if (!spare) return { cells: source.cells.slice(), tables: source.tables.slice() };
  spare.cells.set(source.cells);
  spare.tables.set(source.tables);
  return spare;
}
