#nullable enable

namespace Tightwire
{
    using System;
    using System.Collections.Generic;
    using Tightwire.Internal;

    /// <summary>Turns a <c>SnapshotSender</c>'s packets back into a world.</summary>
    /// <example><code>
    /// if (receiver.Apply(data) is { } changes)
    /// {
    ///     foreach (uint id in changes.Changed.Keys) Move(id, receiver.World[id]);
    /// }
    /// SendToServer(receiver.Ack);
    /// </code></example>
    public abstract class SnapshotReceiver<TEntity>
    {
        private readonly EntityLayout<TEntity> layout;
        private readonly Inbound inbound;
        private readonly SnapshotChanges<TEntity> changes = new SnapshotChanges<TEntity>();

        // Between checking a packet and taking it: the entity for each row of the view's update, and
        // the objects that changed fields are to get.
        private readonly Queue<TEntity> entities = new Queue<TEntity>();
        private readonly Queue<object?> fields = new Queue<object?>();

        // Finding these takes time for the whole world, so it waits until they are asked for.
        private readonly List<uint> stale = new List<uint>();
        private bool knowsStale;

        private protected SnapshotReceiver(
            EntityLayout<TEntity> layout, int maxEntities, int maxBlobBytes, bool ordered)
        {
            if (maxEntities < 0 || maxBlobBytes < 0)
            {
                throw new ArgumentOutOfRangeException(
                    maxEntities < 0 ? nameof(maxEntities) : nameof(maxBlobBytes), "It cannot be negative.");
            }
            (this.layout, inbound) = (layout, new Inbound(layout, new Limits(maxEntities, maxBlobBytes), ordered));
        }

        /// <summary>
        /// The entities by id, which each packet brings up to date. A message keeps its object for as long as
        /// it lives, and the fields that change are written into it.
        /// </summary>
        public SnapshotMap<TEntity> World { get; } = new SnapshotMap<TEntity>();

        /// <summary>The <c>tick</c> that the newest packet was sent with, if any.</summary>
        public uint? Tick => inbound.Newest?.Tick;

        /// <summary>What to send back to the sender's <c>ack</c>; null before any world.</summary>
        public ushort? Ack =>
            inbound.Newest is Frame frame ? (ushort)((frame.Digest >> 23) * 128 + frame.Sequence % 128) : null;

        /// <summary>The ids in the world that waited for room, and so may have an earlier value, ascending.</summary>
        public SnapshotList<uint> Stale
        {
            get
            {
                if (!knowsStale)
                {
                    stale.Clear();
                    inbound.FindStale(stale);
                    knowsStale = true;
                }
                return new SnapshotList<uint>(stale, 0);
            }
        }

        /// <summary>
        /// Updates the world, and returns what changed, which holds until the next packet. Returns null for a
        /// packet that is no newer than the last.
        /// </summary>
        /// <exception cref="DecodeException">
        /// The packet is cut, damaged, of another type or version, or past the limits. The world stays as it was.
        /// </exception>
        public SnapshotChanges<TEntity>? Apply(ReadOnlySpan<byte> data)
        {
            var r = new ValueReader(fields, changes.Names);
            try
            {
                if (!inbound.Read(data))
                {
                    return null;
                }
                Check(ref r);
                Write(ref r);
                inbound.Take();
                knowsStale = false;
                return changes;
            }
            finally
            {
                // Once a packet has been taken, these have nothing left to undo.
                inbound.GiveUp();
                entities.Clear();
                fields.Clear();
                r.Dispose();
            }
        }

        /// <summary>As Apply, but returns the whole world as a new dictionary of new objects.</summary>
        /// <exception cref="DecodeException">As for Apply.</exception>
        public Dictionary<uint, TEntity>? Decode(ReadOnlySpan<byte> data)
        {
            if (Apply(data) == null)
            {
                return null;
            }
            var world = new Dictionary<uint, TEntity>(World.Count, IdComparer.Instance);
            var r = new ValueReader(fields, changes.Names);
            for (long next = 0; inbound.View.Shown.Seek(next) is { Row: Row row, Id: uint id }; next = id + 1L)
            {
                world.Add(id, r.Read(layout, id, row));
            }
            r.Dispose();
            return world;
        }

        private void Check(ref ValueReader r)
        {
            foreach (ref Entry change in inbound.View.Update.All)
            {
                if (change.Mark == Mark.NewEntity)
                {
                    entities.Enqueue(r.Read(layout, change.Id, change.Row!));
                }
                else if (change.Row != null)
                {
                    TEntity entity = World[change.Id];
                    r.Update(layout, change, ref entity);
                    entities.Enqueue(entity);
                }
            }
        }

        private void Write(ref ValueReader r)
        {
            changes.Clear();
            r.Writes = true;
            foreach (ref Entry change in inbound.View.Update.All)
            {
                uint id = change.Id;
                if (change.Row != null && change.Mark != Mark.NewEntity)
                {
                    TEntity before = entities.Dequeue(), entity = before;
                    int firstName = changes.Names.Count;
                    r.Update(layout, change, ref entity);
                    changes.Changed.Items.Add(id, new SnapshotList<string>(changes.Names, firstName));
                    if (typeof(TEntity).IsValueType || !ReferenceEquals(entity, before))
                    {
                        World.Items[id] = entity;
                    }
                    continue;
                }
                if (World.Items.Remove(id, out TEntity? last))
                {
                    changes.Removed.Items.Add(id, last);
                }
                if (change.Mark == Mark.NewEntity)
                {
                    changes.Spawned.Items.Add(id, World.Items[id] = entities.Dequeue());
                }
                else if (change.Mark == Mark.Hidden)
                {
                    changes.HiddenIds.Add(id);
                }
            }
        }
    }
}
