#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Runtime.CompilerServices;

    // Where each statistic lies in a frame's array, in the order that a keyframe has them. A cell is
    // its chance, then four bits of uses. A table is sixteen sums, then its uses.
    internal static class Stats
    {
        internal const int Table = 17, TableTotal = 32752, MostTrend = 32;

        internal const int Partial = 0, OffBeat = 1, HasTick = 2, Listed = 3, Flag = 4, Outcome = 5;
        internal const int Age = Outcome + 21 * 2 * 3;
        internal const int Action = Age + 2 * Table;
        internal const int Merged = Action + 10 * Table;
        internal const int Tick = Merged + 3 * Table;
        internal const int Rank = Tick + 3 * Table;
        internal const int Gap = Rank + 3 * Table;
        internal const int Kind = Gap + 3 * Table;
        internal const int Misc = Kind + 3 * Table;
        internal const int Lived = Misc + 3 * Table;
        internal const int Source = Lived + 6 * Table;
        internal const int Shared = Source + 6 * Table;

        // From the start of a column's own. A recent word takes two places, and the trend has
        // MostTrend added to it.
        internal const int Changed = 0;
        internal const int Sign = Changed + 8 * 32;
        internal const int Lean = Sign + 24;
        internal const int SameLength = Lean + 7;
        internal const int SameByte = SameLength + 1;
        internal const int Token = SameByte + 2;
        internal const int Later = Token + 8 * Table;
        internal const int Slot = Later + 2 * Table;
        internal const int Recent = Slot + 4 * Table;
        internal const int Trend = Recent + 2 * 16;
        internal const int PerColumn = Trend + 1;

        internal static ushort[] Fresh(Column[] columns)
        {
            ushort[] stats = new ushort[Shared + columns.Length * PerColumn];
            Refresh(stats, Age, Shared);
            for (int i = 0, own = Shared; i < columns.Length; i++, own += PerColumn)
            {
                Refresh(stats.AsSpan(own), Token, Recent);
                for (int slot = 0; slot < 16; slot++)
                {
                    SetRecent(stats, own, slot, columns[i].Zero);
                }
                stats[own + Trend] = MostTrend;
            }
            return stats;
        }

        internal static uint GetRecent(ushort[] stats, int own, int slot) =>
            (uint)stats[own + Recent + 2 * slot] << 16 | stats[own + Recent + 2 * slot + 1];

        internal static void SetRecent(ushort[] stats, int own, int slot, uint word)
        {
            stats[own + Recent + 2 * slot] = (ushort)(word >> 16);
            stats[own + Recent + 2 * slot + 1] = (ushort)(word & 0xffff);
        }

        private static void Refresh(Span<ushort> stats, int cells, int tablesEnd)
        {
            stats[..cells].Fill(2048 << 4);
            for (int at = 0; at < tablesEnd - cells; at++)
            {
                stats[cells + at] = (ushort)(2047 * ((at + 1) % Table));
            }
        }
    }

    // The adaptive range decoder of snapshots.
    internal sealed class RangeDecoder
    {
        private const int ZerosPastTheEnd = 8;

        private static readonly int[] Rates =
        {
            43691, 26214, 18725, 14564, 11916, 10082, 8192, 6899,
            5958, 5041, 4369, 3641, 3121, 2621, 2185, 1638,
        };

        // A copy, since a class cannot hold a span.
        private byte[] body = Array.Empty<byte>();
        private ushort[] stats = Array.Empty<ushort>();
        private int length, next;
        private uint range, code;

        internal ushort[] Statistics => stats;

        internal static DecodeException Reject(string reason)
        {
            var error = new DecodeException(reason);
            error.Inside("snapshot");
            return error;
        }

        internal static void Require(bool condition)
        {
            if (!condition)
            {
                throw Impossible();
            }
        }

        internal void Start(ReadOnlySpan<byte> bytes, ushort[] statistics)
        {
            if (bytes.Length > body.Length)
            {
                body = new byte[Math.Max(bytes.Length, 2 * body.Length + 2048)];
            }
            bytes.CopyTo(body);
            (stats, length, next, range, code) = (statistics, bytes.Length, 0, uint.MaxValue, 0);
            for (int i = 0; i < 4; i++)
            {
                ShiftIn();
            }
            Require(code != range);
        }

        internal void End() => Require(next >= length);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        internal int Bit(int at)
        {
            ref ushort cell = ref stats[at];
            int chance = cell >> 4, uses = cell & 15, bit = 0;
            uint bound = (range >> 12) * (uint)chance;
            if (code < bound)
            {
                range = bound;
                chance += (4095 - chance) * Rates[uses] + 57344 >> 16;
            }
            else
            {
                (range, code, bit) = (range - bound, code - bound, 1);
                chance -= (chance - 1) * Rates[uses] + 57344 >> 16;
            }
            cell = (ushort)(chance << 4 | Math.Min(uses + 1, 15));
            Widen();
            return bit;
        }

        internal bool Flag(int cell) => Bit(cell) == 1;

        internal int Symbol(int table)
        {
            Span<ushort> sums = stats.AsSpan(table, Stats.Table);
            uint unit = range >> 15, point = code / unit;
            Require(point < 32768);
            int uses = sums[16], rate = Rates[uses] >> 1, symbol = 0, start = 0;
            for (int sum; point > (sum = sums[symbol]) + symbol; symbol++)
            {
                start = sum + symbol + 1;
                sums[symbol] = (ushort)(sum + (-sum * rate >> 16));
            }
            code -= (uint)start * unit;
            range = (uint)(sums[symbol] + symbol + 1 - start) * unit;
            // The last sum is always the total.
            foreach (ref ushort sum in sums[symbol..15])
            {
                sum = (ushort)(sum + ((Stats.TableTotal - sum) * rate >> 16));
            }
            sums[16] = (ushort)Math.Min(uses + 1, 15);
            Widen();
            return symbol;
        }

        // Up to 48 bits.
        internal long Raw(int count)
        {
            if (count > 16)
            {
                return Raw(16) << (count - 16) | Raw(count - 16);
            }
            range >>= count;
            uint bits = code / range;
            code -= bits * range;
            Require(bits >> count == 0);
            Widen();
            return bits;
        }

        // A number that has `width` bits.
        internal long Digits(int width) => width < 2 ? width : 1L << (width - 1) | Raw(width - 1);

        // 0 to 45, from the table `first` and the two at `later`.
        internal int Small(int first, int later)
        {
            int sum = Symbol(first);
            sum += sum == 15 ? Symbol(later) : 0;
            return sum == 30 ? sum + Symbol(later + Stats.Table) : sum;
        }

        // Up to 32 bits, from the three tables at `first`.
        internal long Number(int first)
        {
            int width = Small(first, first + Stats.Table);
            Require(width <= 32);
            return Digits(width);
        }

        private static DecodeException Impossible() => Reject("it passes its check, but cannot be right");

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private void Widen()
        {
            for (; range < 1 << 24; range <<= 8)
            {
                ShiftIn();
            }
        }

        private void ShiftIn()
        {
            Require(next - length < ZerosPastTheEnd);
            code = code << 8 | (next < length ? body[next] : 0u);
            next++;
        }
    }
}
