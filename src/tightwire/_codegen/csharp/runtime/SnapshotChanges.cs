#nullable enable

namespace Tightwire
{
    using System;
    using System.Collections;
    using System.Collections.Generic;

    /// <summary>
    /// What one packet did to a receiver's world. The receiver uses it again for the next packet.
    /// An id that now has another entity is in both Removed and Spawned, so handle removals first.
    /// </summary>
    public sealed class SnapshotChanges<TEntity>
    {
        internal readonly List<uint> HiddenIds = new List<uint>();

        // Those of all the entities that changed, end to end.
        internal readonly List<string> Names = new List<string>();

        internal SnapshotChanges() { }

        /// <summary>The new entities.</summary>
        public SnapshotMap<TEntity> Spawned { get; } = new SnapshotMap<TEntity>();

        /// <summary>For each entity that changed, the C# names of the fields that did.</summary>
        public SnapshotMap<SnapshotList<string>> Changed { get; } = new SnapshotMap<SnapshotList<string>>();

        /// <summary>The entities that are gone, in their last states.</summary>
        public SnapshotMap<TEntity> Removed { get; } = new SnapshotMap<TEntity>();

        /// <summary>The ids among those that only left the sender's <c>visible</c>, ascending.</summary>
        public SnapshotList<uint> Hidden => new SnapshotList<uint>(HiddenIds, 0);

        internal void Clear()
        {
            Spawned.Items.Clear();
            Changed.Items.Clear();
            Removed.Items.Clear();
            HiddenIds.Clear();
            Names.Clear();
        }
    }

    /// <summary>A read-only dictionary by entity id, over which <c>foreach</c> allocates nothing.</summary>
    public sealed class SnapshotMap<T> : IReadOnlyDictionary<uint, T>
    {
        internal readonly Dictionary<uint, T> Items = new Dictionary<uint, T>(Internal.IdComparer.Instance);

        internal SnapshotMap() { }

        /// <inheritdoc/>
        public int Count => Items.Count;

        /// <summary>The ids.</summary>
        public Dictionary<uint, T>.KeyCollection Keys => Items.Keys;

        /// <summary>The values, in the order of the ids in Keys.</summary>
        public Dictionary<uint, T>.ValueCollection Values => Items.Values;

        IEnumerable<uint> IReadOnlyDictionary<uint, T>.Keys => Keys;

        IEnumerable<T> IReadOnlyDictionary<uint, T>.Values => Values;

        /// <inheritdoc/>
        public T this[uint id] => Items[id];

        /// <inheritdoc/>
        public bool ContainsKey(uint id) => Items.ContainsKey(id);

        /// <inheritdoc/>
        public bool TryGetValue(uint id, out T value) => Items.TryGetValue(id, out value!);

        /// <summary>Gives each id with its value.</summary>
        public Dictionary<uint, T>.Enumerator GetEnumerator() => Items.GetEnumerator();

        IEnumerator<KeyValuePair<uint, T>> IEnumerable<KeyValuePair<uint, T>>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }

    /// <summary>
    /// A read-only list, over which <c>foreach</c> allocates nothing. It holds until the receiver's next packet.
    /// </summary>
    public readonly struct SnapshotList<T> : IReadOnlyList<T>
    {
        private readonly List<T>? items;
        private readonly int start;

        // What the list now has from `start` on.
        internal SnapshotList(List<T> items, int start)
        {
            (this.items, this.start, Count) = (items, start, items.Count - start);
        }

        /// <inheritdoc/>
        public int Count { get; }

        /// <inheritdoc/>
        public T this[int index] =>
            index >= 0 && index < Count ? items![start + index] : throw new ArgumentOutOfRangeException(nameof(index));

        /// <summary>Whether it has this item.</summary>
        public bool Contains(T item) => Count > 0 && (items is List<uint>
            ? items.BinarySearch(start, Count, item, null)
            : items!.IndexOf(item, start, Count)) >= 0;

        /// <summary>Gives each item.</summary>
        public Enumerator GetEnumerator() => new Enumerator(this);

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        /// <summary>What <c>foreach</c> uses.</summary>
        public struct Enumerator : IEnumerator<T>
        {
            private readonly SnapshotList<T> list;
            private int passed;

            internal Enumerator(SnapshotList<T> list)
            {
                (this.list, passed) = (list, 0);
            }

            /// <inheritdoc/>
            public readonly T Current => list[passed - 1];

            readonly object? IEnumerator.Current => Current;

            /// <inheritdoc/>
            public bool MoveNext() => ++passed <= list.Count;

            /// <inheritdoc/>
            public void Reset() => passed = 0;

            /// <inheritdoc/>
            public readonly void Dispose() { }
        }
    }
}

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;

    // Its hash is seeded anew in each process, so that ids cannot be chosen to collide.
    internal sealed class IdComparer : IEqualityComparer<uint>
    {
        internal static readonly IdComparer Instance = new IdComparer();

        public bool Equals(uint a, uint b) => a == b;

        public int GetHashCode(uint id) => HashCode.Combine(id);
    }
}
