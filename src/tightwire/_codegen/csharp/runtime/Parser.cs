#nullable enable

namespace Tightwire
{
    using System;
    using System.Diagnostics.CodeAnalysis;
    using Tightwire.Internal;

    /// <summary>A byte stream that is being read as events, of whichever protocol.</summary>
    public abstract class Parser
    {
        private protected Parser(EventStream stream)
        {
            Stream = stream;
        }

        internal EventStream Stream { get; }

        /// <summary>Adds the stream's next bytes, which are copied. Nothing is decoded yet.</summary>
        /// <exception cref="DecodeException">The stream has already proved bad.</exception>
        public void Feed(ReadOnlySpan<byte> chunk) => Stream.Feed(chunk);
    }

    /// <summary>Reads a byte stream as one protocol's events, wherever its chunks were cut.</summary>
    /// <example><code>
    /// parser.Feed(buffer.AsSpan(0, socket.Receive(buffer)));
    /// while (parser.TryRead(out var next)) Handle(next);
    /// </code></example>
    public sealed class Parser<TEvent> : Parser
        where TEvent : class
    {
        private readonly Protocol<TEvent> protocol;

        internal Parser(Protocol<TEvent> protocol, EventStream stream) : base(stream)
        {
            this.protocol = protocol;
        }

        /// <summary>Takes the next event, or returns false until all of it has been fed.</summary>
        /// <exception cref="DecodeException">
        /// The bytes are bad, or the event passes the parser's limit. A stream cannot be picked up
        /// after that, so every later call throws too.
        /// </exception>
        public bool TryRead([NotNullWhen(true)] out TEvent? next)
        {
            next = Stream.Next(protocol);
            return next != null;
        }

        /// <summary>Checks that the stream may end here. No event is lost.</summary>
        /// <exception cref="TruncatedException">It has ended inside an event.</exception>
        public void Close() => Stream.Close(protocol);
    }
}

namespace Tightwire.Internal
{
    using System;

    // The unread bytes of a stream, and how far the reading of its next event has come.
    internal sealed class EventStream
    {
        // An idle stream gives back a buffer larger than this.
        private const int MostIdleBytes = 1 << 14;

        private readonly int maxBytes;
        private byte[] storage = Array.Empty<byte>();
        private int start, stop;
        private DecodeException? failure;

        // Of the last attempt, if it ran dry.
        private object? attempted;
        private Checkpoint? checkpoint;
        private long neededBits;

        internal EventStream(int maxBytes)
        {
            this.maxBytes = maxBytes >= 1
                ? maxBytes
                : throw new ArgumentOutOfRangeException(nameof(maxBytes), maxBytes, "It must be at least 1.");
        }

        private int Unread => failure == null ? stop - start : throw failure;

        internal void Feed(ReadOnlySpan<byte> chunk)
        {
            int unread = Unread;
            if (chunk.Length > storage.Length - stop)
            {
                MoveTo(checked(2 * unread + chunk.Length));
            }
            chunk.CopyTo(storage.AsSpan(stop));
            stop += chunk.Length;
        }

        internal TEvent? Next<TEvent>(Protocol<TEvent> protocol)
            where TEvent : class
        {
            if (attempted != protocol)
            {
                (attempted, checkpoint, neededBits) = (protocol, null, 0);
            }
            if (Unread == 0 || 8L * Unread < neededBits)
            {
                if (storage.Length > MostIdleBytes + 4L * Unread)
                {
                    MoveTo(Unread);
                }
                return null;
            }
            try
            {
                Reader r = ReaderAt(start);
                (r.MostAwaited, r.Checkpoint) = (8L * maxBytes, checkpoint);
                checkpoint?.Rewind();
                TEvent next = Read(protocol, ref r);
                if (r.IsDry)
                {
                    // Most events are cut once at most, so progress is kept only after two attempts.
                    checkpoint ??= neededBits == 0 ? null : new Checkpoint();
                    neededBits = r.Awaited;
                    return null;
                }
                start += (int)(r.Position >> 3);
                attempted = null;
                return next;
            }
            catch (DecodeException error)
            {
                (failure, storage) = (error, Array.Empty<byte>());
                throw;
            }
        }

        internal void Close<TEvent>(Protocol<TEvent> protocol)
            where TEvent : class
        {
            for (int at = start; at < start + Unread;)
            {
                Reader r = ReaderAt(at);
                Read(protocol, ref r);
                at += (int)(r.Position >> 3);
            }
        }

        // Positions count from the event's start, so a checkpoint outlives a move of the buffer.
        private Reader ReaderAt(int at) => new Reader(storage.AsSpan(at, Math.Min(stop - at, maxBytes)), false);

        private TEvent Read<TEvent>(Protocol<TEvent> protocol, ref Reader r)
            where TEvent : class
        {
            try
            {
                return protocol.Read(ref r);
            }
            catch (TruncatedException error) when (error.Needed > 8L * maxBytes)
            {
                var tooLong = new DecodeException(
                    $"the event takes {(error.Needed + 7) >> 3} bytes or more, above maxBytes of {maxBytes}",
                    error.BitOffset);
                tooLong.Inside(error.Path);
                throw tooLong;
            }
        }

        private void MoveTo(int capacity)
        {
            bool fits = capacity <= storage.Length && storage.Length <= MostIdleBytes;
            byte[] target = fits ? storage : new byte[capacity];
            storage.AsSpan(start, Unread).CopyTo(target);
            (storage, start, stop) = (target, 0, Unread);
        }
    }
}
