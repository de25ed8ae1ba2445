/** The length of a table among the counts. A cell takes one. */
export const TABLE = 17;
/** What each column has in `memory`: sixteen recent words, and then its trend. */
export const MEMORY = 17;

/** Gives each group its place, in the order of a keyframe: the cells, and then the tables. */
function arrange<Cell extends string, Table extends string>(
  cells: Record<Cell, number>,
  tables: Record<Table, number>,
): Record<Cell | Table | "tables" | "end", number> {
  const places: [string, number][] = [];
  let end = 0;
  const add = (name: string, length: number) => {
    places.push([name, end]);
    end += length;
  };
  for (const name in cells) add(name, cells[name]);
  add("tables", 0);
  for (const name in tables) add(name, tables[name] * TABLE);
  add("end", 0);
  return Object.fromEntries(places) as never;
}

export const SHARED = arrange(
  { partial: 1, offBeat: 1, hasTick: 1, listed: 1, flag: 1, outcome: 21 * 2 * 3 },
  {
    age: 2,
    action: 10,
    merged: 3,
    tick: 3,
    rank: 3,
    gap: 3,
    kind: 3,
    misc: 3,
    lived: 6,
    source: 6,
  },
);

/** A column's own, from where they start. */
export const OWN = arrange(
  { changed: 8 * 32, sign: 24, lean: 7, sameLength: 1, sameByte: 2 },
  { token: 8, later: 2, slot: 4 },
);

/** All that the coder has learnt. */
export interface Statistics {
  /** The shared cells and tables, and then those of each column. */
  readonly counts: Uint16Array;
  readonly memory: Int32Array;
}

export function countsOf(column: number): number {
  return SHARED.end + column * OWN.end;
}

export function freshStatistics(zeros: number[]): Statistics {
  const counts = new Uint16Array(countsOf(zeros.length));
  const memory = new Int32Array(zeros.length * MEMORY);
  const reset = (start: number, { tables, end }: typeof SHARED | typeof OWN) => {
    counts.fill(2048 << 4, start, start + tables);
    for (let table = start + tables; table < start + end; table += TABLE) {
      for (let s = 0; s < 16; s++) counts[table + s] = 2047 * (s + 1);
    }
  };
  reset(0, SHARED);
  zeros.forEach((zero, column) => {
    reset(countsOf(column), OWN);
    memory.fill(zero, column * MEMORY, column * MEMORY + 16);
  });
  return { counts, memory };
}

/** A `spare` one is overwritten, since large typed arrays are slow to make. */
export function copyStatistics(source: Statistics, spare?: Statistics): Statistics {
  if (!spare) return { counts: source.counts.slice(), memory: source.memory.slice() };
  spare.counts.set(source.counts);
  spare.memory.set(source.memory);
  return spare;
}
