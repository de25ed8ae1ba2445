#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;

    // The rows that a receiver shows, and how a frame changes them.
    internal sealed class View
    {
        // Each is Born at the packet that first showed it.
        internal readonly EntryMap Shown = new EntryMap();

        // What the planned frame will do. Each has the row that it replaces as Before.
        internal readonly Entries Update = new Entries();

        // The ids for which the view, the base and the held frames may not all agree, each with the
        // last packet that touched it. Only these can differ without a packet saying so.
        private List<(uint Id, long Stamp)> unsettled = new List<(uint, long)>(), planned = new List<(uint, long)>();
        private readonly List<(uint, long)> all = new List<(uint, long)>();
        private Entry[] spare = Array.Empty<Entry>();
        private long count, weight;

        // The first from `id` up that is shown or unsettled, or else a number above every id.
        internal long NextId(long id)
        {
            int at = 0;
            for (int end = unsettled.Count; at < end;)
            {
                int middle = (at + end) / 2;
                (at, end) = unsettled[middle].Id < id ? (middle + 1, end) : (at, middle);
            }
            ref readonly Entry shown = ref Shown.Seek(id);
            long next = at < unsettled.Count ? unsettled[at].Id : long.MaxValue;
            return shown.Row == null ? next : Math.Min(shown.Id, next);
        }

        // Also completes the frame's patch, so that it holds whichever others are merged first.
        // If `rebased`, the base has been emptied. If `anew`, the frame is another sender's.
        internal void Plan(Frame frame, EntryMap known, bool rebased, bool anew, Limits limits)
        {
            Entries patch = frame.Patch;
            long now = frame.Sequence, reach = frame.Baseline == 0 ? Frame.MostAge : now - frame.Baseline;
            List<(uint Id, long Stamp)> old = rebased || anew ? Everything(now) : unsettled;
            (count, weight) = (Shown.Count, Shown.Weight);
            Update.Clear();
            planned.Clear();
            for (int i = 0, j = 0, records = patch.Count; i < records || j < old.Count;)
            {
                if (i < records && (j == old.Count || patch[i].Id <= old[j].Id))
                {
                    j += j < old.Count && patch[i].Id == old[j].Id ? 1 : 0;
                    Consider(patch[i], now, anew);
                    planned.Add((patch[i++].Id, now));
                    continue;
                }
                (uint id, long stamp) = old[j++];
                ref readonly Entry held = ref known[id];
                bool same = Row.Same(held.Row, Shown[id].Row);
                if (same && now - stamp >= reach)
                {
                    continue;
                }
                if (anew || !frame.IsPartial)
                {
                    ref Entry implied = ref patch.Add(held);
                    (implied.Id, implied.Mark) = (id, Mark.None);
                    if (!same)
                    {
                        Consider(implied, stamp = now, anew);
                    }
                }
                planned.Add((id, stamp));
            }
            patch.Sort(ref spare);
            limits.Check(count, weight);
        }

        internal void Commit()
        {
            foreach (ref Entry entry in Update.All)
            {
                entry.Before?.Drop();
                entry.Before = null;
                Shown.Swap(ref entry);
            }
            Update.Clear();
            (unsettled, planned) = (planned, unsettled);
        }

        private List<(uint, long)> Everything(long now)
        {
            all.Clear();
            for (long id = NextId(0); id <= uint.MaxValue; id = NextId(id + 1))
            {
                all.Add(((uint)id, now));
            }
            return all;
        }

        private void Consider(in Entry entry, long now, bool anew)
        {
            ref readonly Entry shown = ref Shown[entry.Id];
            (Row? row, Row? before) = (entry.Row, shown.Row);
            // A keyframe can also lead back to before an entity was shown.
            bool lives = before != null && !anew && entry.Born <= shown.Born && shown.Born <= now;
            if (row == null ? before == null || (lives && entry.Mark == Mark.Ousted) : lives && Row.Same(row, before))
            {
                return;
            }
            Mark mark = row == null
                ? (lives && entry.Mark == Mark.Hidden ? Mark.Hidden : Mark.None)
                : (lives && row.Kind == before!.Kind ? Mark.None : Mark.NewEntity);
            long born = mark == Mark.NewEntity ? now : shown.Born;
            Update.Add(new Entry { Id = entry.Id, Mark = mark, Born = born, Row = row, Before = before });
            count += (row == null ? 0 : 1) - (before == null ? 0 : 1);
            weight += (row?.Weight ?? 0) - (before?.Weight ?? 0);
        }
    }
}
