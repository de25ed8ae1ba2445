#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;

    // Generated for each kind. It gives `r` the entity's fields, in the order of their columns.
    internal delegate void Updater<T>(ref ValueReader r, ref T value);

    internal sealed class EntityLayout<T> : SnapshotLayout
    {
        internal readonly Codec<T> Packed;
        internal readonly Updater<T>[] Updaters;

        internal EntityLayout(uint key, Codec<T> packed, Column[][] kinds, Updater<T>[] updaters)
            : base(key, kinds)
        {
            (Packed, Updaters) = (packed, updaters);
        }
    }

    // Turns rows into entities, or brings an entity up to date with one. Columns become a value by way
    // of their packed form, which is one after another, so that every check of the ordinary codecs holds.
    //
    // A refused packet must change nothing, so each update runs twice: first only to check.
    internal ref struct ValueReader
    {
        internal bool Writes;

        // The objects that checking made, so that they need not be made again.
        private readonly Queue<object?> made;

        // Writing adds those of the fields that changed.
        private readonly List<string> names;
        private string lastName;

        private Writer w;
        private RowKind kind;
        private ReadOnlySpan<uint> old, now;
        private int column, oldTail, tail;

        internal ValueReader(Queue<object?> made, List<string> names)
        {
            this = default;
            (this.made, this.names, lastName, kind) = (made, names, "", null!);
            w = new Writer(msbFirst: false);
        }

        public void Dispose() => w.Dispose();

        internal T Read<T>(EntityLayout<T> layout, uint id, Row row)
        {
            kind = layout.Kinds[row.Kind];
            w.Position = 0;
            w.PutWord((ulong)row.Kind, Bits.Width((ulong)layout.Kinds.Length - 1));
            Pack(kind, row.Words, 0, kind.Columns.Length, kind.Columns.Length);
            try
            {
                return Unpack(layout.Packed, 0);
            }
            catch (DecodeException error)
            {
                // A row's bits are spread over this packet and earlier ones, so it has no offset.
                var named = new DecodeException(error.Reason);
                named.Inside($"world[{id}]{error.Steps}");
                throw named;
            }
        }

        internal void Update<T>(EntityLayout<T> layout, in Entry change, ref T value)
        {
            kind = layout.Kinds[change.Row!.Kind];
            old = change.Before!.Words;
            now = change.Row.Words;
            (column, oldTail, tail, lastName) = (0, kind.Columns.Length, kind.Columns.Length, "");
            try
            {
                layout.Updaters[change.Row.Kind](ref this, ref value);
            }
            catch (DecodeException)
            {
                // This fails in the same way, and knows the path.
                Read(layout, change.Id, change.Row);
                throw;
            }
        }

        // The value of the next columns. It is inside `depth` records, and part of the field `name`.
        internal void Field<T>(string name, Codec<T> codec, ref T value, int columns = 1, int depth = 1)
        {
            if (!Advance(columns, out int start))
            {
                return;
            }
            bool isObject = !typeof(T).IsValueType;
            if (Writes)
            {
                value = isObject ? (T)made.Dequeue()! : ReadPassed(codec, columns, start, depth);
                Changed(name);
            }
            else if (ReadPassed(codec, columns, start, depth) is var read && isObject)
            {
                made.Enqueue(read);
            }
        }

        // Passes the next column if it is that of an optional that was there and still is.
        internal bool StaysPresent() => old[column] == 1 && now[column] == 1 && !Advance(1, out _);

        // For a kind whose columns do not tell which fields changed. Returns the new value.
        internal T Compare<T>(string name, Codec<T> codec, T was, T value)
        {
            bool areNaN = Keys.Real(was) is double.NaN && Keys.Real(value) is double.NaN;
            if (!areNaN && !codec.Equals(was, value))
            {
                Changed(name);
            }
            return value;
        }

        internal void Changed(string name)
        {
            if (!ReferenceEquals(name, lastName) && name.Length > 0)
            {
                names.Add(lastName = name);
            }
        }

        // Returns whether the columns that it passed differ, and where their tail starts.
        private bool Advance(int columns, out int start)
        {
            int from = column, oldStart = oldTail;
            (start, column) = (tail, from + columns);
            bool differs = false;
            for (int i = from; i < column; i++)
            {
                differs |= old[i] != now[i];
            }
            if (!kind.HasTail)
            {
                return differs;
            }
            long weight = 0;
            oldTail = kind.Skip(old, from, column, oldTail, ref weight);
            tail = kind.Skip(now, from, column, tail, ref weight);
            return differs || !old[oldStart..oldTail].SequenceEqual(now[start..tail]);
        }

        private T ReadPassed<T>(Codec<T> codec, int columns, int start, int depth)
        {
            w.Position = 0;
            Pack(kind, now, column - columns, column, start);
            return Unpack(codec, depth);
        }

        private T Unpack<T>(Codec<T> codec, int depth)
        {
            // With eight bytes to spare, each read is of a whole word.
            w.Pad();
            w.Extend(8);
            var r = new Reader(w.Written, msbFirst: false) { Depth = depth };
            return codec.Read(ref r);
        }

        // Writes some columns of a row, whose tail starts `at` there. Returns where it ends.
        private int Pack(RowKind of, ReadOnlySpan<uint> words, int from, int to, int at)
        {
            long weight = 0;
            for (int i = from; i < to; i++)
            {
                Column each = of.Columns[i];
                uint word = words[i];
                if (each == Column.Blob)
                {
                    w.Pad();
                    w.PutWord(word, each.Width);
                    for (long left = word; left > 0; left -= 4)
                    {
                        w.PutWord(words[at++], 8 * (int)Math.Min(left, 4));
                    }
                    continue;
                }
                w.PutWord(word, each.Width);
                if (each.Item is RowKind item)
                {
                    for (int count = item.Columns.Length; word > 0; word--)
                    {
                        at += Pack(item, words[at..], 0, count, count);
                    }
                }
                else if (each.Guards > 0 && word == 0)
                {
                    at = of.Skip(words, i + 1, i + 1 + each.Guards, at, ref weight);
                    i += each.Guards;
                }
            }
            return at;
        }
    }
}
