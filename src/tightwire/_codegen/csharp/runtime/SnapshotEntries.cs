#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;

    internal enum Mark : byte
    {
        None,

        // The packet gave its row as the present one.
        Fresh,

        // It has no row, since it went out of sight.
        Hidden,

        // It has no row, but an entity that was first shown since it was born stays in the view.
        Ousted,

        // A keyframe says that it waits for room.
        Stale,

        // In an update of the view: it is not the entity that had its id before.
        NewEntity,
    }

    // What is known of one id. Without a row, that is that it has no entity.
    internal struct Entry
    {
        // A history that is none of the usual sixteen.
        internal const int Spawned = 20;

        internal uint Id;

        // Whether it changed in each of its last four steps, and the packets that the last change took.
        internal byte History, Span;
        internal Mark Mark;

        // The packet that gave the history, and the one before which the id was another entity's.
        internal long Stamp, Born;

        // Its row, and the one before its last change if that is known.
        internal Row? Row, Before;

        internal readonly void Keep()
        {
            Row?.Keep();
            Before?.Keep();
        }

        internal readonly void Drop()
        {
            Row?.Drop();
            Before?.Drop();
        }
    }

    // A list that holds a reference to each row in it.
    internal sealed class Entries
    {
        private Entry[] items = Array.Empty<Entry>();

        internal int Count { get; private set; }

        internal Span<Entry> All => items.AsSpan(0, Count);

        internal ref Entry this[int at] => ref items[at];

        internal ref Entry Add(in Entry entry)
        {
            if (Count == items.Length)
            {
                Array.Resize(ref items, Math.Max(2 * Count, 16));
            }
            entry.Keep();
            items[Count] = entry;
            return ref items[Count++];
        }

        internal void MatchRoom(Entries others) =>
            Array.Resize(ref items, Math.Max(items.Length, others.items.Length));

        internal void AddAll(Entries others)
        {
            foreach (ref Entry entry in others.All)
            {
                Add(entry);
            }
        }

        internal void RemoveAt(int at)
        {
            items[at].Drop();
            Array.Copy(items, at + 1, items, at, --Count - at);
        }

        internal void Clear()
        {
            foreach (ref Entry entry in All)
            {
                entry.Drop();
            }
            Count = 0;
        }

        // Sorts by id, by merging the runs that ascend. Of two with one id, the later stays.
        internal void Sort(ref Entry[] spare)
        {
            while (EndOfRun(0) < Count)
            {
                spare = spare.Length < Count ? new Entry[items.Length] : spare;
                int count = 0;
                for (int left = 0, end; left < Count; left = end)
                {
                    int middle = EndOfRun(left), right = middle;
                    for (end = EndOfRun(middle); left < middle || right < end;)
                    {
                        bool isLeft = right == end || (left < middle && items[left].Id < items[right].Id);
                        if (!isLeft && left < middle && items[left].Id == items[right].Id)
                        {
                            items[left++].Drop();
                        }
                        spare[count++] = items[isLeft ? left++ : right++];
                    }
                }
                Array.Copy(spare, items, Count = count);
            }
        }

        private int EndOfRun(int at)
        {
            do
            {
                at++;
            }
            while (at < Count && items[at - 1].Id < items[at].Id);
            return Math.Min(at, Count);
        }
    }

    // Entries in order of id. They stand in blocks, so that one more or fewer moves only its neighbours.
    internal sealed class EntryMap
    {
        private const int BlockSize = 64;

        private static readonly Entry Nothing = default;

        private readonly List<Block> blocks = new List<Block>();
        private readonly Stack<Block> spare = new Stack<Block>();

        // The block and the place that were last found, since ids are mostly asked for in order.
        private int at, index;

        internal int Count { get; private set; }

        internal long Weight { get; private set; }

        // One with no row if there is none.
        internal ref readonly Entry this[uint id]
        {
            get
            {
                ref readonly Entry entry = ref Seek(id);
                return ref entry.Id == id ? ref entry : ref Nothing;
            }
        }

        // Of the entries from `id` up, the one after the first `skip`.
        internal ref readonly Entry Seek(long id, long skip = 0)
        {
            Find(id);
            skip += index;
            for (int i = at; i < blocks.Count; skip -= blocks[i++].Count)
            {
                if (skip < blocks[i].Count)
                {
                    return ref blocks[i].Items[skip];
                }
            }
            return ref Nothing;
        }

        // Of the ids from `id` up that have no entry, the one after the first `skip`.
        internal long SeekFree(long id, long skip)
        {
            Find(id);
            long wanted = id + skip;
            for (int i = at, j = index; i < blocks.Count; i++, j = 0)
            {
                Block block = blocks[i];
                if (block.LastId < wanted + block.Count - j)
                {
                    wanted += block.Count - j;
                    continue;
                }
                for (; block.Items[j].Id <= wanted; j++)
                {
                    wanted++;
                }
                break;
            }
            return wanted;
        }

        // Exchanges an entry with what the map has for its id, so that doing it again undoes it.
        internal void Swap(ref Entry entry)
        {
            Entry old = this[entry.Id];
            if (old.Row != null && entry.Row != null)
            {
                blocks[at].Items[index] = entry;
            }
            else if (old.Row != null)
            {
                RemoveFound();
            }
            else if (entry.Row != null)
            {
                InsertBeforeFound(entry);
            }
            Weight += (entry.Row?.Weight ?? 0) - (old.Row?.Weight ?? 0);
            old.Id = entry.Id;
            entry = old;
        }

        internal void Clear()
        {
            foreach (Block block in blocks)
            {
                while (block.Count > 0)
                {
                    block.Items[--block.Count].Drop();
                }
                spare.Push(block);
            }
            blocks.Clear();
            (Count, Weight) = (0, 0);
        }

        // Goes to the first entry from `id` up, or else past the last block.
        private void Find(long id)
        {
            if (at >= blocks.Count || id > blocks[at].LastId || id < blocks[at].Items[0].Id)
            {
                (at, index) = (0, 0);
                for (int end = blocks.Count; at < end;)
                {
                    int middle = (at + end) / 2;
                    (at, end) = blocks[middle].LastId < id ? (middle + 1, end) : (at, middle);
                }
                if (at == blocks.Count)
                {
                    return;
                }
            }
            Entry[] items = blocks[at].Items;
            int i = index < blocks[at].Count && items[index].Id <= id ? index : 0;
            while (items[i].Id < id)
            {
                i++;
            }
            index = i;
        }

        private void InsertBeforeFound(in Entry entry)
        {
            if (blocks.Count == 0)
            {
                AddBlock(0);
            }
            else if (at == blocks.Count)
            {
                index = blocks[--at].Count;
            }
            if (blocks[at].Count == BlockSize)
            {
                blocks[at].MoveLast(BlockSize / 2, AddBlock(at + 1));
                (at, index) = index > BlockSize / 2 ? (at + 1, index - BlockSize / 2) : (at, index);
            }
            Block block = blocks[at];
            Array.Copy(block.Items, index, block.Items, index + 1, block.Count++ - index);
            block.Items[index] = entry;
            Count++;
        }

        private void RemoveFound()
        {
            Block block = blocks[at];
            Array.Copy(block.Items, index + 1, block.Items, index, --block.Count - index);
            Count--;
            if (at > 0 && blocks[at - 1].Count + block.Count <= BlockSize / 2)
            {
                block.MoveLast(block.Count, blocks[at - 1]);
            }
            if (block.Count == 0)
            {
                spare.Push(block);
                blocks.RemoveAt(at);
            }
        }

        private Block AddBlock(int place)
        {
            blocks.Insert(place, spare.Count > 0 ? spare.Pop() : new Block());
            return blocks[place];
        }

        private sealed class Block
        {
            internal readonly Entry[] Items = new Entry[BlockSize];
            internal int Count;

            internal uint LastId => Items[Count - 1].Id;

            internal void MoveLast(int count, Block to)
            {
                Array.Copy(Items, Count -= count, to.Items, to.Count, count);
                to.Count += count;
            }
        }
    }
}
