import type { SnapshotBody } from "./body.js";
import { type Entry, Examples, MARK, MOST_EXAMPLES, SPAWNED } from "./frames.js";
import type { Layout } from "./layout.js";
import { type RangeDecoder, refuseSnapshot } from "./rangeDecoder.js";
import { stepBetween, wrapWord } from "./rows.js";
import {
  CELLS,
  copyStatistics,
  MEMORY,
  OWN_CELLS,
  OWN_TABLES,
  setSums,
  type Statistics,
  TABLE,
  TABLES,
} from "./statistics.js";

/** What a keyframe says after its patch, so that the next ordered packet can be read. */
export function readKeyframe(body: SnapshotBody): void {
  const { coder, frame } = body;
  if (frame.partial) refuseSnapshot();
  frame.isKeyframe = true;
  frame.digest = coder.raw(32) | 0;
  frame.rate = coder.raw(32);
  const watch: Entry[] = [];
  frame.watch = watch;
  frame.patch = frame.patch.map((spawn) => {
    if (!spawn.row) return spawn;
    const isWatched = coder.bit(CELLS.listed);
    const entry = readMotion(coder, spawn);
    if (isWatched) watch.push(entry);
    return entry;
  });
  frame.examples = readExamples(body);
  if (coder.bit(CELLS.flag)) {
    const parcel = body.readParcel(null);
    const length = coder.number(TABLES.misc);
    if (length >= parcel.data.length) refuseSnapshot();
    body.readBytes(parcel, 0, length);
  }
  frame.stats = readStatistics(coder, body.layout);
}

function readMotion(coder: RangeDecoder, spawn: Entry): Entry {
  const { id, row, born } = spawn;
  let { span, stamp } = spawn;
  const steps: number[] = [];
  const mark = coder.bit(CELLS.partial) ? MARK.stale : MARK.none;
  const history = coder.number(TABLES.merged);
  if (history > SPAWNED) refuseSnapshot();
  if (history) {
    stamp = Math.max(stamp - coder.number(TABLES.tick), 0);
    span = 1 + Math.min(coder.number(TABLES.rank), 254);
    row!.kind.columns.forEach(({ size }, i) => {
      if (size === 0) return;
      const code = coder.number(TABLES.misc);
      if (code >= size) refuseSnapshot();
      const word = row!.words[i]! >>> 0;
      const before = wrapWord(word + (code & 1 ? ~(code >>> 1) : code >>> 1), size);
      if (before !== word) steps.push(i, stepBetween(before, word, size));
    });
  }
  return { id, row, before: null, steps, span, history, stamp, born, mark };
}

function readExamples(body: SnapshotBody): Examples {
  const examples = new Examples();
  const count = body.coder.chunk(8);
  if (count > MOST_EXAMPLES) refuseSnapshot();
  for (let i = 0; i < count; i++) {
    body.rows.reset();
    const entry = body.readSpawn(body.coder.number(TABLES.gap), null);
    body.remember(entry);
    examples.add(entry.id, entry.row!);
  }
  return examples;
}

function readStatistics(coder: RangeDecoder, layout: Layout): Statistics {
  const { cells, tables } = copyStatistics(layout.fresh);
  readCells(coder, cells, 0, CELLS.end);
  readTables(coder, tables, 0, TABLES.end);
  for (const column of layout.columns) {
    readCells(coder, cells, column.cells, OWN_CELLS.end);
    readTables(coder, tables, column.tables, OWN_TABLES.end);
    for (let slot = 0; slot < 16; slot++) {
      if (!coder.bit(CELLS.flag)) continue;
      const word = coder.raw(column.bits);
      tables[column.tables + MEMORY.recent + slot] = word < column.size ? word : refuseSnapshot();
    }
    const trend = coder.chunk(7) - 32;
    tables[column.tables + MEMORY.trend] = trend <= 32 ? trend : refuseSnapshot();
  }
  return { cells, tables };
}

function readCells(coder: RangeDecoder, cells: Uint16Array, start: number, length: number): void {
  for (let at = start; at < start + length; at++) {
    if (coder.bit(CELLS.flag) && (cells[at] = coder.chunk(16)) >> 4 === 0) refuseSnapshot();
  }
}

function readTables(coder: RangeDecoder, tables: Int32Array, start: number, length: number): void {
  for (let at = start; at < start + length; at += TABLE) {
    if (!coder.bit(CELLS.flag)) continue;
    tables[at + 8] = coder.chunk(4);
    let total = 0;
    const sums = Array.from({ length: 15 }, () => (total += coder.number(TABLES.misc)));
    if (total > 32752) refuseSnapshot();
    setSums(tables, at, [...sums, 32752]);
  }
}
