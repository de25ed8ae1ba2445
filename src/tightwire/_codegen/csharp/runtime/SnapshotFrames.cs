#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;

    // One packet: what it does to the base, and all that a later one starts from.
    internal sealed class Frame
    {
        internal const int MostAge = 64, MostExamples = 128;

        internal readonly ushort[] Stats;
        internal readonly Entries Patch = new Entries(), Examples = new Entries();

        // The ids that are likely to change, ascending.
        internal readonly List<uint> Watch = new List<uint>();

        // The baseline's sequence is 0 for a full snapshot.
        internal long Sequence, Baseline;
        internal uint Digest, Rate;
        internal uint? Tick;

        // In a partial one some entities waited. If it is listed, those of the base are all watched.
        internal bool IsPartial, IsListed, IsKeyframe;

        // What it carries of a parcel.
        internal Parcel? Parcel;
        internal int Offset, Length;

        internal Frame(SnapshotLayout layout)
        {
            Stats = (ushort[])layout.FreshStats.Clone();
        }

        internal void StartFrom(Frame? baseline, SnapshotLayout layout)
        {
            (baseline?.Stats ?? layout.FreshStats).CopyTo(Stats, 0);
            (Baseline, Tick, Rate) = (baseline?.Sequence ?? 0, baseline?.Tick, baseline?.Rate ?? 0);
            (IsPartial, IsListed, IsKeyframe, Parcel) = (false, false, false, null);
            Patch.Clear();
            Watch.Clear();
            Examples.Clear();
            if (baseline != null)
            {
                Examples.AddAll(baseline.Examples);
            }
        }

        // Frames take turns, so each would otherwise grow in its own time, long after the first did.
        internal void MatchRoom(Frame other)
        {
            Patch.MatchRoom(other.Patch);
            Examples.MatchRoom(other.Examples);
            Watch.Capacity = Math.Max(Watch.Capacity, other.Watch.Capacity);
        }

        // Its place among the examples, or -1.
        internal int FindExample(uint id)
        {
            int at = Examples.Count - 1;
            while (at >= 0 && Examples[at].Id != id)
            {
                at--;
            }
            return at;
        }

        // For each row that spawns or is removed, since a later spawn may be much like it.
        internal void Remember(uint id, Row row)
        {
            int at = FindExample(id);
            Examples.Add(new Entry { Id = id, Row = row });
            if (at >= 0 || Examples.Count > MostExamples)
            {
                Examples.RemoveAt(Math.Max(at, 0));
            }
        }
    }

    // One state of an entity that is too large for a packet, coded by itself and sent in pieces.
    internal sealed class Parcel
    {
        internal readonly long Sequence;
        internal readonly byte[] Data;
        internal readonly bool[] Has;

        // What the data says, once it is all there.
        internal Entry Entry;

        internal Parcel(long sequence, int size)
        {
            (Sequence, Data, Has, Missing) = (sequence, new byte[size], new bool[size], size);
        }

        internal int Missing { get; private set; }

        internal void Gain(int offset, int length)
        {
            foreach (ref bool has in Has.AsSpan(offset, length))
            {
                (Missing, has) = (Missing - (has ? 0 : 1), true);
            }
        }
    }
}
