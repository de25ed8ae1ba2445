#nullable enable

namespace Tightwire.Internal
{
    using System;
    using static RangeDecoder;

    // What a keyframe says after its entities, so that the next ordered packet can be read.
    internal sealed partial class BodyReader
    {
        internal void ReadKeyframe()
        {
            Require(!frame.IsPartial);
            (frame.IsKeyframe, frame.Digest, frame.Rate) = (true, (uint)Coder.Raw(32), (uint)Coder.Raw(32));
            frame.Watch.Clear();
            foreach (ref Entry entry in frame.Patch.All)
            {
                if (entry.Row != null)
                {
                    ReadMotion(ref entry, entry.Row);
                }
            }
            // The frame's own examples and statistics are in use until those that replace them are read.
            var state = new Frame(layout);
            ReadExamples(state);
            if (Coder.Flag(Stats.Flag))
            {
                Parcel parcel = ReadParcel(null);
                Require(ReadBytes(parcel, 0, Coder.Number(Stats.Misc)) < parcel.Missing);
            }
            ReadStatistics(state.Stats);
            state.Stats.CopyTo(frame.Stats, 0);
            frame.Examples.Clear();
            frame.Examples.AddAll(state.Examples);
            state.Examples.Clear();
        }

        private void ReadMotion(ref Entry entry, Row row)
        {
            if (Coder.Flag(Stats.Listed))
            {
                frame.Watch.Add(entry.Id);
            }
            entry.Mark = Coder.Flag(Stats.Partial) ? Mark.Stale : Mark.None;
            long history = Coder.Number(Stats.Merged);
            Require(history <= Entry.Spawned);
            entry.History = (byte)history;
            if (history == 0)
            {
                return;
            }
            entry.Stamp = Math.Max(frame.Sequence - Coder.Number(Stats.Tick), 0);
            entry.Span = (byte)(1 + Math.Min(Coder.Number(Stats.Rank), 254));

            // Only the numbers of the row before matter, so it has no tail.
            Column[] columns = layout.Kinds[row.Kind].Columns;
            entry.Before = rows.Pool.Rent(row.Kind, row.Words[..columns.Length], 0);
            entry.Before.Keep();
            Span<uint> words = entry.Before.Words;
            for (int i = 0; i < columns.Length; i++)
            {
                if (columns[i].Size is > 0 and long size)
                {
                    long step = Coder.Number(Stats.Misc);
                    Require(step < size);
                    words[i] = (uint)RowReader.Modulo(words[i] + (step % 2 == 0 ? step / 2 : -1 - step / 2), size);
                }
            }
        }

        private void ReadExamples(Frame state)
        {
            long count = Coder.Raw(8);
            for (Require(count <= Frame.MostExamples); count > 0; count--)
            {
                uint id = (uint)Coder.Number(Stats.Gap);
                rows.Weight = 0;
                Row row = ReadSpawn(id, null).Row!;
                frame.Remember(id, row);
                state.Remember(id, row);
            }
        }

        private void ReadStatistics(ushort[] fresh)
        {
            ReadCellsAndTables(fresh.AsSpan(0, Stats.Shared), Stats.Age);
            int own = Stats.Shared;
            foreach (Column column in layout.AllColumns)
            {
                ReadCellsAndTables(fresh.AsSpan(own, Stats.Recent), Stats.Token);
                for (int slot = 0; slot < 16; slot++)
                {
                    if (Coder.Flag(Stats.Flag))
                    {
                        long word = Coder.Raw(column.Width);
                        Require(word < column.Size);
                        Stats.SetRecent(fresh, own, slot, (uint)word);
                    }
                }
                Require((fresh[own + Stats.Trend] = (ushort)Coder.Raw(7)) <= 2 * Stats.MostTrend);
                own += Stats.PerColumn;
            }
        }

        private void ReadCellsAndTables(Span<ushort> fresh, int cells)
        {
            foreach (ref ushort cell in fresh[..cells])
            {
                cell = Coder.Flag(Stats.Flag) ? (ushort)Coder.Raw(16) : cell;
                Require(cell >> 4 != 0);
            }
            for (int table = cells; table < fresh.Length; table += Stats.Table)
            {
                if (!Coder.Flag(Stats.Flag))
                {
                    continue;
                }
                fresh[table + 16] = (ushort)Coder.Raw(4);
                long total = 0;
                foreach (ref ushort sum in fresh.Slice(table, 15))
                {
                    Require((total += Coder.Number(Stats.Misc)) <= Stats.TableTotal);
                    sum = (ushort)total;
                }
            }
        }
    }
}
