#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;
    using System.Linq;

    // A word in 0..Size - 1. With a size of 0 it is a blob or a list, and its word is its length.
    internal sealed class Column
    {
        internal static readonly Column Blob = new Column(0, 0, 32, 0);

        internal readonly long Size;
        internal readonly uint Zero;
        internal readonly int Width;

        // The count of the next columns that mean nothing while this one is 0.
        internal readonly int Guards;
        internal readonly RowKind? Item;

        internal Column(long size, uint zero, int width, int guards)
        {
            (Size, Zero, Width, Guards) = (size, zero, width, guards);
        }

        internal Column(int itemWeight, Column[] item) : this(0, 0, 32, 0)
        {
            Item = new RowKind(item, itemWeight);
        }

        // The count of words that a blob or a list of this length has at the start of `tail`.
        internal int Measure(uint length, ReadOnlySpan<uint> tail, ref long weight)
        {
            weight += (long)length * (Item?.Weight ?? 8);
            if (Item is not { HasTail: true })
            {
                return (int)(Item == null ? (length + 3L) / 4 : length * Item.Columns.Length);
            }
            int at = 0;
            for (; length > 0; length--)
            {
                at += Item.Measure(tail[at..], ref weight);
            }
            return at;
        }
    }

    // A kind of entity, or the items of one list. A row of it is a word for each column, and then a
    // tail: each blob's bytes, low first and padded with zeros, and the rows of each list's items.
    internal sealed class RowKind
    {
        internal readonly Column[] Columns;
        internal readonly uint[] Blank;
        internal readonly bool HasTail;

        // What an item counts for against the limit in bits, without its tail.
        internal readonly int Weight;

        internal RowKind(Column[] columns, int weight = 0)
        {
            (Columns, Weight) = (columns, weight);
            Blank = Array.ConvertAll(columns, column => column.Zero);
            HasTail = columns.Any(column => column.Size == 0);
        }

        internal int FirstStat { get; private set; }

        // Gives it, and then each of its lists, a place among the statistics.
        internal void Place(List<Column> placed)
        {
            FirstStat = Stats.Shared + placed.Count * Stats.PerColumn;
            placed.AddRange(Columns);
            Array.ForEach(Columns, column => column.Item?.Place(placed));
        }

        // The length of the row at the start of `words`.
        internal int Measure(ReadOnlySpan<uint> words, ref long weight) =>
            Skip(words, 0, Columns.Length, Columns.Length, ref weight);

        // Moves `tail` past what some of the row's columns have there.
        internal int Skip(ReadOnlySpan<uint> words, int from, int to, int tail, ref long weight)
        {
            for (int i = from; HasTail && i < to; i++)
            {
                tail += Columns[i].Size == 0 ? Columns[i].Measure(words[i], words[tail..], ref weight) : 0;
            }
            return tail;
        }
    }

    // What is the same for all receivers of one type.
    internal class SnapshotLayout
    {
        // What each packet's check starts from.
        internal readonly uint Key;
        internal readonly RowKind[] Kinds;
        internal readonly Column[] AllColumns;
        internal readonly ushort[] FreshStats;

        private protected SnapshotLayout(uint key, Column[][] kinds)
        {
            var placed = new List<Column>();
            (Key, Kinds) = (key, Array.ConvertAll(kinds, columns => new RowKind(columns)));
            Array.ForEach(Kinds, kind => kind.Place(placed));
            AllColumns = placed.ToArray();
            FreshStats = Stats.Fresh(AllColumns);
        }
    }

    // One state of an entity, shared by the entries that have it. They count their references only
    // so that it can be used again: one that is forgotten is ordinary garbage.
    internal sealed class Row
    {
        internal int Kind;

        // What it counts for against the limit, in bits.
        internal long Weight;

        private readonly Stack<Row> home;
        private readonly uint[] words;
        private int length, references;

        private Row(Stack<Row> home, int room)
        {
            (this.home, words) = (home, new uint[room]);
        }

        internal Span<uint> Words => words.AsSpan(0, length);

        internal static bool Same(Row? a, Row? b) =>
            a == b || (a != null && b != null && a.Kind == b.Kind && a.Words.SequenceEqual(b.Words));

        internal void Keep() => references++;

        internal void Drop()
        {
            if (--references == 0)
            {
                home.Push(this);
            }
        }

        // One receiver's unused rows, by the power of two that their room is.
        internal sealed class Pool
        {
            private readonly Stack<Row>?[] free = new Stack<Row>?[32];
            private readonly int[] made = new int[32];

            internal Row Rent(int kind, ReadOnlySpan<uint> words, long weight)
            {
                int power = Bits.Width((ulong)Math.Max(words.Length - 1, 0));
                Stack<Row> rows = free[power] ??= new Stack<Row>();
                // With some to spare, each new peak of demand does not allocate again.
                for (int more = rows.Count > 0 ? 0 : 1 + made[power] / 4; more > 0; more--)
                {
                    rows.Push(new Row(rows, 1 << power));
                    made[power]++;
                }
                Row row = rows.Pop();
                (row.Kind, row.Weight, row.length) = (kind, weight, words.Length);
                words.CopyTo(row.words);
                return row;
            }
        }
    }

    internal readonly struct Limits
    {
        internal readonly int Entities;

        // In bits, as a row's weight is.
        internal readonly long Weight;

        internal Limits(int entities, int blobBytes)
        {
            (Entities, Weight) = (entities, 8L * blobBytes);
        }

        internal void Check(long entities, long weight)
        {
            if (entities > Entities || weight > Weight)
            {
                throw Passed(entities > Entities);
            }
        }

        private DecodeException Passed(bool byCount) => RangeDecoder.Reject(byCount
            ? $"it has more entities than maxEntities, {Entities}"
            : $"its text and lists pass maxBlobBytes, {Weight / 8}");
    }
}
