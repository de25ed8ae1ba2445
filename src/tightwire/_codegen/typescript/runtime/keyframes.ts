import type { SnapshotBody } from "./body.js";
import { type Entry, Examples, MARK, MOST_EXAMPLES, SPAWNED } from "./frames.js";
import type { Layout } from "./layout.js";
import { type RangeDecoder, refuseSnapshot } from "./rangeDecoder.js";
import { wrapWord } from "./rows.js";
import { copyStatistics, OWN, SHARED, type Statistics, TABLE } from "./statistics.js";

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
    const isWatched = coder.bit(SHARED.listed);
    const entry = readMotion(coder, spawn);
    if (isWatched) watch.push(entry);
    return entry;
  });
  frame.examples = readExamples(body);
  if (coder.bit(SHARED.flag)) {
    const parcel = body.readParcel(null);
    const length = coder.number(SHARED.misc);
    if (length >= parcel.data.length) refuseSnapshot();
    body.readBytes(parcel, 0, length);
  }
  frame.stats = readStatistics(coder, body.layout);
}

function readMotion(coder: RangeDecoder, spawn: Entry): Entry {
  const { id, row, born } = spawn;
  let { before, span, stamp } = spawn;
  const mark = coder.bit(SHARED.partial) ? MARK.stale : MARK.none;
  const history = coder.number(SHARED.merged);
  if (history > SPAWNED) refuseSnapshot();
  if (history) {
    stamp = Math.max(stamp - coder.number(SHARED.tick), 0);
    span = 1 + Math.min(coder.number(SHARED.rank), 254);
    const words = before.slice();
    row!.kind.columns.forEach(({ size }, i) => {
      if (size === 0) return;
      const step = coder.number(SHARED.misc);
      if (step >= size) refuseSnapshot();
      words[i] = wrapWord((words[i]! >>> 0) + (step & 1 ? ~(step >>> 1) : step >>> 1), size) | 0;
    });
    before = words;
  }
  return { id, row, before, span, history, stamp, born, mark };
}

function readExamples(body: SnapshotBody): Examples {
  const examples = new Examples();
  const count = body.coder.chunk(8);
  if (count > MOST_EXAMPLES) refuseSnapshot();
  for (let i = 0; i < count; i++) {
    body.rows.weight = 0;
    const entry = body.readSpawn(body.coder.number(SHARED.gap), null);
    body.remember(entry);
    examples.add(entry.id, entry.row!);
  }
  return examples;
}

function readStatistics(coder: RangeDecoder, layout: Layout): Statistics {
  const stats = copyStatistics(layout.fresh);
  readCounts(coder, stats.counts, SHARED);
  for (const { size, bits, counts, memory } of layout.columns) {
    readCounts(coder, stats.counts.subarray(counts), OWN);
    for (let slot = 0; slot < 16; slot++) {
      if (!coder.bit(SHARED.flag)) continue;
      const word = coder.raw(bits);
      stats.memory[memory + slot] = word < size ? word : refuseSnapshot();
    }
    const trend = coder.chunk(7) - 32;
    stats.memory[memory + 16] = trend <= 32 ? trend : refuseSnapshot();
  }
  return stats;
}

function readCounts(
  coder: RangeDecoder,
  counts: Uint16Array,
  { tables, end }: typeof SHARED | typeof OWN,
): void {
  for (let cell = 0; cell < tables; cell++) {
    if (coder.bit(SHARED.flag) && (counts[cell] = coder.chunk(16)) >> 4 === 0) refuseSnapshot();
  }
  for (let table = tables; table < end; table += TABLE) {
    if (!coder.bit(SHARED.flag)) continue;
    counts[table + 16] = coder.chunk(4);
    for (let s = 0, total = 0; s < 15; s++) {
      total += coder.number(SHARED.misc);
      counts[table + s] = total <= 32752 ? total : refuseSnapshot();
    }
  }
}
