#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;
    using static RangeDecoder;

    // Reads the body of a packet into its frame. The bytes may be anything.
    internal sealed partial class BodyReader
    {
        private const int MostSweeps = 16;

        internal readonly RangeDecoder Coder = new RangeDecoder();

        private readonly SnapshotLayout layout;
        private readonly Limits limits;
        private readonly View view;
        private readonly RowReader rows;

        // Kept apart from the patch until the end, since they beat any other entry for their id.
        private readonly Entries records = new Entries();
        private readonly List<uint> toggles = new List<uint>(), untoggled = new List<uint>();
        private Entry[] spare = Array.Empty<Entry>();

        private Frame frame = null!;
        private EntryMap known = null!;
        private long horizon;
        private int age, rowCount;

        internal BodyReader(SnapshotLayout layout, Limits limits, View view)
        {
            (this.layout, this.limits, this.view) = (layout, limits, view);
            rows = new RowReader(Coder, layout.Kinds, limits);
        }

        // The first four are also the outcomes of a watched entity, where End means no change.
        private enum Act { End, Change, Remove, Hide, Replace, Toggle, Spawn, RemoveIds, HideId, Oust, Rewind, Piece }

        internal void Start(ReadOnlySpan<byte> body, Frame into)
        {
            (frame, age, rowCount, rows.Weight) = (into, 1, 0, 0);
            Coder.Start(body, frame.Stats);
        }

        // That of a full snapshot.
        internal void ReadSequence()
        {
            int width = (int)Coder.Raw(6);
            Require(width <= 48);
            frame.Sequence = Coder.Raw(width);
        }

        // That of a delta, unless it is ordered.
        internal void ReadAge()
        {
            int high = Coder.Symbol(Stats.Age), low = Coder.Symbol(Stats.Age + Stats.Table);
            Require(high < 8 && low < 8);
            age = high * 8 + low + 1;
            frame.Sequence = frame.Baseline + age;
        }

        // Bit n is set if the sender merged the frame that is n older than the baseline.
        internal ulong ReadMerged()
        {
            ulong merged = 1;
            for (long back = 0, step; (step = Coder.Number(Stats.Merged)) != 0; merged |= 1UL << (int)back)
            {
                Require((back += step) < Frame.MostAge);
            }
            return merged;
        }

        // `entries` is the base, in which a history counts only if its stamp is at least `since`.
        internal void ReadPatch(EntryMap entries, long since, Frame? baseline, Parcel? held)
        {
            (known, horizon) = (entries, since);
            frame.IsPartial = Coder.Flag(Stats.Partial);
            ReadTick();
            records.Clear();
            if (baseline != null)
            {
                FollowWatch(baseline.Watch);
            }
            if (ReadActions() == Act.Piece)
            {
                ReadPiece(held);
            }
            frame.IsListed = frame.IsPartial && Coder.Flag(Stats.Listed);
            frame.Patch.AddAll(records);
            frame.Patch.Sort(ref spare);
            foreach (ref Entry entry in frame.Patch.All)
            {
                if (!frame.IsPartial && entry.History != 0)
                {
                    frame.Watch.Add(entry.Id);
                }
            }
        }

        private void ReadTick()
        {
            if (!Coder.Flag(Stats.OffBeat))
            {
                frame.Tick = unchecked(frame.Tick + (uint)age * frame.Rate);
            }
            else if (!Coder.Flag(Stats.HasTick))
            {
                frame.Tick = null;
            }
            else
            {
                uint step = (uint)Coder.Number(Stats.Tick);
                frame.Rate = frame.Tick == null ? 1 : step / (uint)age;
                frame.Tick = unchecked((frame.Tick ?? 0) + step);
            }
        }

        // A complete packet has an outcome for each. A partial one carries the watch on.
        private void FollowWatch(List<uint> watch)
        {
            Act outcome = Act.End;
            foreach (uint id in watch)
            {
                ref readonly Entry old = ref known[id];
                if (old.Row != null && frame.IsPartial)
                {
                    frame.Watch.Add(id);
                }
                else if (old.Row != null)
                {
                    int cells = Stats.Outcome + 6 * HistoryOf(old) + (outcome == Act.Change ? 3 : 0);
                    for (outcome = Act.End; outcome < Act.Hide && Coder.Flag(cells + (int)outcome);)
                    {
                        outcome++;
                    }
                    Follow(frame.Patch, old, outcome);
                }
            }
        }

        // Returns the one that ended them.
        private Act ReadActions()
        {
            Act act = Act.End;
            toggles.Clear();
            for (long next = 0, sweeps = 1; ;)
            {
                act = (Act)Coder.Symbol(Stats.Action + (act < Act.Rewind ? (int)act : 0) * Stats.Table);
                Require(frame.IsPartial ? act <= Act.Piece : act < Act.Oust && act != Act.Toggle);
                if (act is not (Act.End or Act.Rewind or Act.Piece))
                {
                    next = ReadRecord(act, next) + 1;
                    continue;
                }
                ApplyToggles();
                if (act != Act.Rewind)
                {
                    return act;
                }
                Require(++sweeps <= MostSweeps);
                next = 0;
            }
        }

        // Its id is `next` or above. Returns that, or the last of its range.
        private long ReadRecord(Act act, long next)
        {
            Entry old = act <= Act.Toggle ? known.Seek(next, Coder.Number(Stats.Rank)) : default;
            long first = act <= Act.Toggle ? old.Id
                : act == Act.Spawn ? known.SeekFree(next, Coder.Number(Stats.Gap))
                : next + Coder.Number(Stats.Misc);
            long last = first + (act == Act.RemoveIds ? Coder.Number(Stats.Misc) : 0);
            Require(last <= uint.MaxValue && (act > Act.Toggle || old.Row != null));
            uint id = (uint)first;
            switch (act)
            {
                case <= Act.Hide:
                    Follow(records, old, act);
                    break;
                case Act.Toggle:
                    toggles.Add(id);
                    break;
                case Act.Replace or Act.Spawn:
                    limits.Check(++rowCount, 0);
                    frame.Remember(id, records.Add(ReadSpawn(id, old.Row)).Row!);
                    break;
                default:
                    Mark mark = act == Act.HideId ? Mark.Hidden : act == Act.Oust ? Mark.Ousted : Mark.None;
                    long born = act == Act.RemoveIds ? 0 : ReadBorn(false);
                    // A range may be vast, and only the ids that are known here matter.
                    for (long each = view.NextId(id); each <= last; each = view.NextId(each + 1))
                    {
                        frame.Patch.Add(new Entry { Id = (uint)each, Mark = mark, Born = born });
                    }
                    break;
            }
            return last;
        }

        // Those of one sweep ascend, as the watch does.
        private void ApplyToggles()
        {
            if (toggles.Count == 0)
            {
                return;
            }
            List<uint> watch = frame.Watch;
            untoggled.Clear();
            foreach (uint id in watch)
            {
                untoggled.Add(id);
            }
            watch.Clear();
            for (int i = 0, j = 0; i < untoggled.Count || j < toggles.Count;)
            {
                long was = i < untoggled.Count ? untoggled[i] : long.MaxValue;
                long toggled = j < toggles.Count ? toggles[j] : long.MaxValue;
                if (was != toggled)
                {
                    watch.Add((uint)Math.Min(was, toggled));
                }
                (i, j) = (was <= toggled ? i + 1 : i, toggled <= was ? j + 1 : j);
            }
            toggles.Clear();
        }

        private int HistoryOf(in Entry old) => old.Stamp >= horizon ? old.History : 0;

        private void Follow(Entries patch, in Entry old, Act act)
        {
            int history = HistoryOf(old);
            Row row = old.Row!;
            if (act == Act.End)
            {
                ref Entry same = ref patch.Add(old);
                (same.History, same.Stamp, same.Mark) = ((byte)(history * 2 % 16), frame.Sequence, Mark.None);
            }
            else if (act == Act.Change)
            {
                limits.Check(++rowCount, 0);
                int span = history == 0 ? age : (int)Math.Min(frame.Sequence - old.Stamp, 255);
                Row before = history == 0 ? row : old.Before ?? row;
                Row now = rows.Read(
                    row.Kind, row.Words, before.Words, RowReader.Calm, span * 256 / old.Span, history % 2);
                Entry step = Step(old.Id, now, (history * 2 + 1) % 16, span);
                step.Before = row;
                patch.Add(step);
            }
            else
            {
                patch.Add(new Entry { Id = old.Id, Mark = act == Act.Hide ? Mark.Hidden : Mark.None });
                frame.Remember(old.Id, row);
            }
        }

        private Entry Step(uint id, Row row, int history, int span) => new Entry
        {
            Id = id,
            Row = row,
            History = (byte)history,
            Span = (byte)span,
            Mark = Mark.Fresh,
            Stamp = frame.Sequence,
        };

        // `own` is the row that the base has for the id, if any.
        private Entry ReadSpawn(uint id, Row? own)
        {
            Entries examples = frame.Examples;
            long born = ReadBorn(own != null), kind = layout.Kinds.Length > 1 ? Coder.Number(Stats.Kind) : 0;
            Require(kind < layout.Kinds.Length);
            own ??= frame.FindExample(id) is >= 0 and int at ? examples[at].Row : null;
            own = own?.Kind == kind ? own : null;
            long source = Coder.Number(Stats.Source + (own == null ? 0 : 3 * Stats.Table));
            long place = examples.Count + 1 - source;
            Row? like = source == 1 ? own : source > 1 && place >= 0 ? examples[(int)place].Row : null;
            Require(source == 0 || like?.Kind == kind);
            Span<uint> words = like == null ? layout.Kinds[kind].Blank : like.Words;
            int calm = source == 1 ? RowReader.SpawnFromItself : RowReader.SpawnFromOther;
            Entry entry = Step(id, rows.Read((int)kind, words, words, calm), Entry.Spawned, 1);
            entry.Born = born;
            return entry;
        }

        private long ReadBorn(bool isInBase)
        {
            long lived = Coder.Number(Stats.Lived + (isInBase ? 3 * Stats.Table : 0));
            Require(lived <= frame.Sequence);
            return lived == 0 ? 0 : frame.Sequence + 1 - lived;
        }

        // Gives the frame `held` if the packet names that, and else a new one.
        private Parcel ReadParcel(Parcel? held)
        {
            long sequence = frame.Sequence - Coder.Number(Stats.Misc), size = Coder.Number(Stats.Misc);
            Require(sequence > 0 && size > 0 && size <= Math.Min(2 * limits.Weight + (1 << 17), 1 << 30));
            bool isHeld = held?.Sequence == sequence && held.Data.Length == size;
            return frame.Parcel = isHeld ? held! : new Parcel(sequence, (int)size);
        }

        // Returns the count of those that were missing. Only they are written, and they stay missing
        // until the packet is taken, so one that is refused spoils nothing.
        private int ReadBytes(Parcel parcel, long offset, long length)
        {
            Require(offset + length <= parcel.Data.Length);
            (frame.Offset, frame.Length) = ((int)offset, (int)length);
            int gained = 0;
            for (long i = offset; i < offset + length; i++)
            {
                byte next = (byte)Coder.Raw(8);
                (parcel.Data[i], gained) = parcel.Has[i] ? (parcel.Data[i], gained) : (next, gained + 1);
            }
            return gained;
        }

        private void ReadPiece(Parcel? held)
        {
            Parcel parcel = ReadParcel(held);
            int width = Bits.Width((ulong)parcel.Data.Length);
            long offset = Coder.Raw(width), length = Coder.Raw(width);
            if (ReadBytes(parcel, offset, length) < parcel.Missing)
            {
                return;
            }
            if (parcel.Missing > 0)
            {
                new BodyReader(layout, limits, view).Open(parcel, known);
            }
            ref Entry entry = ref records.Add(parcel.Entry);
            (entry.Stamp, entry.Mark) = (frame.Sequence, Mark.None);
        }

        private void Open(Parcel parcel, EntryMap entries)
        {
            Start(parcel.Data, new Frame(layout) { Sequence = parcel.Sequence });
            uint id = (uint)Coder.Raw(32);
            bool hasOwn = Coder.Raw(1) == 1;
            Require(!hasOwn || entries[id].Row != null);
            parcel.Entry = ReadSpawn(id, hasOwn ? entries[id].Row : null);
            parcel.Entry.Keep();
            Coder.End();
        }
    }
}
