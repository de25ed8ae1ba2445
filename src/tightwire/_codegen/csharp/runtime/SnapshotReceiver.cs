#nullable enable

namespace Tightwire
{
    using System;
    using System.Buffers.Binary;
    using System.Collections.Generic;
    using Tightwire.Internal;

    /// <summary>
    /// Turns one <c>SnapshotSender</c>'s packets back into worlds, in whatever order they arrive.
    /// </summary>
    /// <example><code>
    /// if (receiver.Decode(data) is { } world) Draw(world);
    /// SendToServer(receiver.Ack);
    /// </code></example>
    public abstract class SnapshotReceiver<TEntity>
    {
        private const int FullHeader = 5, DeltaHeader = 2, MostAge = 64, MostLate = 16384;

        private readonly EntityLayout<TEntity> layout;
        private readonly int maxEntities, maxBlobBytes;

        // The frames that may still serve as baselines, and those that are free to be filled again.
        private readonly Frame?[] held = new Frame?[MostAge];
        private readonly Stack<Frame> spare = new Stack<Frame>();
        private Frame? newest;

        // The rows of the last world that was given out, by ascending id, and room for the next.
        private List<(uint Id, Row Row)> view = new List<(uint, Row)>(), draft = new List<(uint, Row)>();

        private protected SnapshotReceiver(EntityLayout<TEntity> layout, int maxEntities, int maxBlobBytes)
        {
            if (maxEntities < 0 || maxBlobBytes < 0)
            {
                throw new ArgumentOutOfRangeException(
                    maxEntities < 0 ? nameof(maxEntities) : nameof(maxBlobBytes), "It cannot be negative.");
            }
            (this.layout, this.maxEntities, this.maxBlobBytes) = (layout, maxEntities, maxBlobBytes);
        }

        /// <summary>What to send back to the sender's <c>ack</c>; null before any world.</summary>
        public ushort? Ack => (ushort?)(newest?.Sequence & 0xffff);

        /// <summary>The ids in the last world that waited for room, and kept an earlier value.</summary>
        public IReadOnlyCollection<uint> Stale { get; private set; } = Array.Empty<uint>();

        /// <summary>
        /// Returns the whole world by id, all of it new objects, or null for a packet that is no newer
        /// than the last.
        /// </summary>
        /// <exception cref="DecodeException">
        /// The packet cannot be right, or passes the limits. The receiver stays as it was. Not all
        /// damage can be seen: integrity is the transport's job.
        /// </exception>
        public Dictionary<uint, TEntity>? Decode(ReadOnlySpan<byte> data)
        {
            if (spare.Count == 0)
            {
                spare.Push(new Frame(layout.Fresh.Stats.Length));
            }
            Frame frame = spare.Peek();
            bool isFull = data.Length > 0 && (data[0] & 1) == 1;
            int header = isFull ? FullHeader : DeltaHeader;
            HashSet<uint>? stale;
            try
            {
                if (data.Length < header)
                {
                    throw new TruncatedException(
                        $"the header needs {header} bytes, with {data.Length} here", 0, 8 * header);
                }
                if (!(isFull ? StartFull(data, frame, out FrameReader body) : StartDelta(data, frame, out body)))
                {
                    return null;
                }
                body.ReadSpawns(layout.Kinds);
                body.CheckBlobBytes(DraftView(frame, out stale));
            }
            catch (DecodeException error) when (error.Inside("snapshot"))
            {
                throw;
            }
            Dictionary<uint, TEntity> world = layout.Values(draft, 8 * header);
            (view, draft) = (draft, view);
            Stale = stale ?? (IReadOnlyCollection<uint>)Array.Empty<uint>();
            // Baselines never move back, so no frame older than this one's is needed again.
            Hold(spare.Pop(), isFull ? MostAge - 1 : Math.Min(frame.Age, MostAge - 1));
            return world;
        }

        private bool StartFull(ReadOnlySpan<byte> data, Frame frame, out FrameReader body)
        {
            body = default;
            if (data[0] != 1)
            {
                throw new DecodeException($"coder {data[0] >> 1} is not known to this release");
            }
            frame.Sequence = BinaryPrimitives.ReadUInt32LittleEndian(data[1..]);
            if (newest != null && unchecked((int)(frame.Sequence - newest.Sequence)) <= 0)
            {
                return false;
            }
            frame.StartFrom(layout.Fresh);
            body = new FrameReader(data, FullHeader, frame, maxEntities, maxBlobBytes);
            return true;
        }

        private bool StartDelta(ReadOnlySpan<byte> data, Frame frame, out FrameReader body)
        {
            body = default;
            uint named = (uint)BinaryPrimitives.ReadUInt16LittleEndian(data) >> 1;
            uint behind = unchecked((newest?.Sequence ?? 0) - named) & 0x7fff;
            if (newest == null || behind > MostLate + MostAge)
            {
                throw new DecodeException("it is a delta against one that was never received");
            }
            uint sequence = unchecked(newest.Sequence - behind);
            if (held[sequence % MostAge] is not Frame baseline || baseline.Sequence != sequence)
            {
                return false;
            }
            frame.StartFrom(baseline);
            body = new FrameReader(data, DeltaHeader, frame, maxEntities, maxBlobBytes);
            body.ReadAge();
            if (frame.Age <= behind)
            {
                return false;
            }
            frame.Sequence = unchecked(sequence + (uint)frame.Age);
            body.ReadSurvivors(baseline);
            return true;
        }

        // An entity that waits keeps the row that was last given out. Returns the bytes in blobs.
        private long DraftView(Frame frame, out HashSet<uint>? stale)
        {
            long blobBytes = 0;
            int at = 0;
            stale = null;
            draft.Clear();
            foreach (Entry entry in frame.Entries)
            {
                Row row = entry.Row;
                if (entry.History % 4 == Entry.Waiting)
                {
                    while (at < view.Count && view[at].Id < entry.Id)
                    {
                        at++;
                    }
                    if (at == view.Count || view[at].Id != entry.Id || view[at].Row.Kind != row.Kind)
                    {
                        continue;
                    }
                    row = view[at].Row;
                    (stale ??= new HashSet<uint>()).Add(entry.Id);
                }
                draft.Add((entry.Id, row));
                blobBytes += row.BlobBytes;
            }
            return blobBytes;
        }

        private void Hold(Frame frame, int keepBack)
        {
            for (int i = 0; i < held.Length; i++)
            {
                if (held[i] is Frame old && unchecked(frame.Sequence - old.Sequence) > keepBack)
                {
                    spare.Push(old);
                    held[i] = null;
                }
            }
            newest = held[frame.Sequence % MostAge] = frame;
        }
    }
}

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;
    using System.Linq;

    // An entity type as columns. A row becomes a value by way of its packed form, which is its
    // columns one after another, so that every check of the ordinary codecs holds.
    internal sealed class EntityLayout<T>
    {
        // Compares by a seeded hash, so that ids cannot be chosen to collide.
        private static readonly Codec<uint> Ids = Ints.UInt32(new Number(Code.Fixed, 0, uint.MaxValue, 32));

        internal readonly EntityKind[] Kinds;

        // What a full snapshot starts from.
        internal readonly Frame Fresh;

        private readonly Codec<T> packed;

        internal EntityLayout(Codec<T> packed, params Column[][] kinds)
        {
            this.packed = packed;
            Kinds = new EntityKind[kinds.Length];
            int count = Stats.Shared;
            for (int i = 0; i < kinds.Length; count += kinds[i++].Length * Stats.PerColumn)
            {
                Kinds[i] = new EntityKind(i, kinds[i], count);
            }
            Fresh = new Frame(count);
            Span<int> stats = Fresh.Stats;
            Stats.Refresh(stats, Stats.Age, Stats.Shared);
            stats = stats[Stats.Shared..];
            foreach (Column column in kinds.SelectMany(columns => columns))
            {
                Stats.Refresh(stats, Stats.Token, Stats.Recent);
                stats[Stats.Recent..Stats.Trend].Fill(unchecked((int)column.Zero));
                stats = stats[Stats.PerColumn..];
            }
        }

        internal Dictionary<uint, T> Values(List<(uint Id, Row Row)> rows, long bitOffset)
        {
            var world = new Dictionary<uint, T>(rows.Count, Ids);
            var w = new Writer(msbFirst: false);
            foreach ((uint id, Row row) in rows)
            {
                Pack(ref w, row);
                var r = new Reader(w.Written, msbFirst: false);
                try
                {
                    world.Add(id, packed.Read(ref r));
                }
                catch (DecodeException error)
                {
                    var named = new DecodeException(error.Reason, bitOffset);
                    named.Inside($"world[{id}]{error.Steps}");
                    throw named;
                }
            }
            w.Dispose();
            return world;
        }

        private void Pack(ref Writer w, Row row)
        {
            Column[] columns = row.Kind.Columns;
            w.Position = 0;
            w.PutWord((ulong)row.Kind.Index, Bits.Width((ulong)Kinds.Length - 1));
            for (int i = 0; i < columns.Length; i++)
            {
                if (columns[i].Size == 0)
                {
                    w.Pad();
                    w.PutWord((ulong)row.Blobs[i].Length, 32);
                    w.PutBytes(row.Blobs[i]);
                    continue;
                }
                w.PutWord(row.Words[i], columns[i].Width);
                i += row.Words[i] == 0 ? columns[i].Guards : 0;
            }
        }
    }
}
