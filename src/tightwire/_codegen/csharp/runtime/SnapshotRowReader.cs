#nullable enable

namespace Tightwire.Internal
{
    using System;
    using static RangeDecoder;

    // Reads a row against another: its numbers, its blobs and its lists.
    internal sealed class RowReader
    {
        // The situations of a column that did not just change. Those between grade its last change.
        internal const int Calm = 0, SpawnFromOther = 6, SpawnFromItself = 7;

        private const int Keep = 0, Change = 1, Insert = 2, Seek = 3, MostWords = 1 << 28;

        internal readonly Row.Pool Pool = new Row.Pool();

        // That of the rows that have been read since this was last set to 0.
        internal long Weight;

        private readonly RangeDecoder coder;
        private readonly RowKind[] kinds;
        private readonly Limits limits;
        private uint[] draft = new uint[64];
        private int length;

        internal RowReader(RangeDecoder coder, RowKind[] kinds, Limits limits)
        {
            (this.coder, this.kinds, this.limits) = (coder, kinds, limits);
        }

        // `scale` is the length of this step in 256ths of that from `before` to `old`.
        internal Row Read(
            int kind, ReadOnlySpan<uint> old, ReadOnlySpan<uint> before, int calm, int scale = 0, int moving = 0)
        {
            long start = Weight;
            length = 0;
            ReadRow(kinds[kind], old, before, calm, scale, moving);
            return Pool.Rent(kind, draft.AsSpan(0, length), Weight - start);
        }

        internal static long Modulo(long number, long size) =>
            number >= 0 && number < size ? number : (number % size + size) % size;

        private static long Distance(long a, long b, long size) =>
            Math.Min(Math.Abs(a - b), size - Math.Abs(a - b));

        private static int SlotOf(uint word) => (int)(unchecked(word * 0x9E3779B1u) >> 28);

        private Span<uint> Extend(long count, long weight)
        {
            limits.Check(0, Weight += weight);
            if (length + count > draft.Length)
            {
                Require(length + count <= MostWords);
                Array.Resize(ref draft, 2 * (length + (int)count));
            }
            length += (int)count;
            return draft.AsSpan(length - (int)count, (int)count);
        }

        private void ReadRow(
            RowKind kind, ReadOnlySpan<uint> old, ReadOnlySpan<uint> before, int calm, int scale, int moving)
        {
            Column[] columns = kind.Columns;
            int start = length, tail = columns.Length, own = kind.FirstStat, run = 7;
            Extend(columns.Length, kind.Weight);
            for (int i = 0; i < columns.Length; i++, own += Stats.PerColumn)
            {
                Column column = columns[i];
                uint word = old[i];
                long size = column.Size, change = 0;
                int situation = calm;
                if (word != before[i] && size != 0)
                {
                    change = (long)word - before[i];
                    change += 2 * change >= size ? -size : 2 * change < -size ? size : 0;
                    situation = Math.Abs(change) switch { < 4 => 1, < 32 => 2, < 256 => 3, < 2048 => 4, _ => 5 };
                }
                int context = moving * 16 + run * 2 + (word == column.Zero ? 1 : 0);
                int changed = coder.Bit(own + Stats.Changed + 32 * situation + context);
                run = (run * 2 + changed) & 7;
                if (size == 0)
                {
                    tail += ReadTail(column, own, changed == 1, ref word, old[tail..]);
                }
                else if (changed == 1)
                {
                    word = size == 2 ? 1 - word : ReadWord(column, own, situation, word, change, scale);
                }
                draft[start + i] = word;
            }
        }

        private uint ReadWord(Column column, int own, int situation, uint old, long change, int scale)
        {
            ushort[] stats = coder.Statistics;
            long size = column.Size, onward = Modulo(old + (change * scale + 128 >> 8), size), residual = 0;
            int width = coder.Small(own + Stats.Token + situation * Stats.Table, own + Stats.Later) - 1;
            int trend = stats[own + Stats.Trend];
            uint word;
            if (width < 0)
            {
                word = Stats.GetRecent(stats, own, coder.Symbol(own + Stats.Slot + SlotOf(old) / 4 * Stats.Table));
            }
            else
            {
                if (width > 0)
                {
                    Require(size >> width != 0);
                    int context = (change > 0 ? 8 : change < 0 ? 16 : 0) + (old > column.Zero ? 4 : 0)
                        + (Math.Abs(change) >> width == 0 ? 2 : 0)
                        + (Math.Abs((long)old - column.Zero) >> width == 0 ? 1 : 0);
                    bool isNegative = coder.Flag(own + Stats.Sign + context);
                    residual = width is >= 2 and <= 8
                        ? (2L + coder.Bit(own + Stats.Lean + width - 2)) << (width - 2) | coder.Raw(width - 2)
                        : coder.Digits(width);
                    residual = isNegative ? -residual : residual;
                }
                word = (uint)Modulo((trend > Stats.MostTrend ? onward : old) + residual, size);
                if (width >= 7)
                {
                    Stats.SetRecent(stats, own, SlotOf(word), word);
                }
            }
            trend += Math.Sign(Distance(word, old, size) - Distance(word, onward, size));
            stats[own + Stats.Trend] = (ushort)Math.Clamp(trend, 0, 2 * Stats.MostTrend);
            return word;
        }

        // Gives a blob or a list its new `count`, and returns the words that the old one had.
        private int ReadTail(Column column, int own, bool changed, ref uint count, ReadOnlySpan<uint> old)
        {
            long weight = 0;
            int oldCount = (int)count;
            old = old[..column.Measure(count, old, ref weight)];
            if (!changed)
            {
                old.CopyTo(Extend(old.Length, weight));
                return old.Length;
            }
            count = coder.Flag(own + Stats.SameLength) ? count : (uint)coder.Number(own + Stats.Token);
            if (column.Item == null)
            {
                ReadBlob(own, old, oldCount, count);
            }
            else
            {
                limits.Check(0, Weight + count * column.Item.Weight);
                ReadList(column, own, old, oldCount, count);
            }
            return old.Length;
        }

        private void ReadBlob(int own, ReadOnlySpan<uint> old, int oldCount, long count)
        {
            Span<uint> blob = Extend((count + 3) / 4, 8 * count);
            blob.Clear();
            for (int i = 0, same = 1; i < count; i++)
            {
                int shift = i % 4 * 8;
                same = i < oldCount ? coder.Bit(own + Stats.SameByte + same) : 0;
                blob[i / 4] |= same == 1 ? old[i / 4] & 0xffu << shift : (uint)coder.Raw(8) << shift;
            }
        }

        private void ReadList(Column column, int own, ReadOnlySpan<uint> old, int oldCount, long left)
        {
            RowKind kind = column.Item!;
            int numbers = own + Stats.Token + 3 * Stats.Table;
            int[] starts = new int[oldCount + 1];
            long weight = 0;
            for (int i = 0; i < oldCount; i++)
            {
                starts[i + 1] = starts[i] + kind.Measure(old[starts[i]..], ref weight);
            }
            ReadOnlySpan<uint> last = kind.Blank;
            for (int at = 0, edit = Keep, run; left > 0; left -= run, at += edit == Insert ? 0 : run)
            {
                edit = coder.Symbol(own + Stats.Later + (edit == Insert ? Stats.Table : 0));
                if (edit >= Seek)
                {
                    Require(edit <= Seek + Change && oldCount > 0);
                    (at, edit) = ((int)((at + coder.Number(numbers)) % oldCount), edit - Seek);
                }
                Require(edit == Insert || at < oldCount);
                if (edit == Keep)
                {
                    long most = Math.Min(left, oldCount - at), given = coder.Number(numbers);
                    Require(given < most);
                    (run, weight) = ((int)(given == 0 ? most : given), 0);
                    int words = column.Measure((uint)run, old[starts[at]..], ref weight);
                    old.Slice(starts[at], words).CopyTo(Extend(words, weight));
                    last = old[starts[at + run - 1]..];
                    continue;
                }
                int start = length;
                ReadOnlySpan<uint> like = edit == Insert ? last : old[starts[at]..];
                ReadRow(kind, like, like, edit == Insert ? SpawnFromOther : Calm, 0, 0);
                last = draft.AsSpan(start);
                run = 1;
            }
        }
    }
}
