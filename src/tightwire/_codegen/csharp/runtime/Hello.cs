#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;
    using System.Linq;

    // What each side sends first. Generated code speaks one layout, so that is all that it offers.
    internal sealed class Hello
    {
        private static readonly Protocol<Offer> Wire = new Protocol<Offer>(Number.Fixed(8, 0, 255))
            .With(new Schema<Offer>("Hello", new OrderedCodec()), 'T', 'W', 1);

        private readonly uint oldest, newest;
        private readonly ulong fingerprint;

        internal Hello(uint oldest, uint newest, ulong fingerprint)
        {
            (this.oldest, this.newest, this.fingerprint) = (oldest, newest, fingerprint);
        }

        internal byte[] Encode() =>
            Wire.Encode(new[] { new Offer(newest, new[] { (oldest, fingerprint) }) });

        internal uint Agree(ReadOnlySpan<byte> data)
        {
            List<Offer> offers;
            try
            {
                offers = Wire.Decode(data);
            }
            catch (DecodeException error)
            {
                throw NotAHello(error);
            }
            return offers.Count == 1
                ? Compare(offers[0])
                : throw new DecodeException($"expected one hello, got {offers.Count}");
        }

        internal uint? Receive(Parser parser)
        {
            Offer? theirs;
            try
            {
                theirs = parser.Stream.Next(Wire);
            }
            catch (DecodeException error)
            {
                throw NotAHello(error);
            }
            return theirs == null ? null : Compare(theirs);
        }

        private static DecodeException NotAHello(DecodeException error)
        {
            string reason = $"the other side sent no valid hello: {error.Message}";
            return error is TruncatedException cut
                ? new TruncatedException(reason, cut.BitOffset, cut.Needed)
                : new DecodeException(reason, error.BitOffset);
        }

        private static string Describe(uint first, uint last) =>
            first == last ? $"version {last}" : $"versions {first} to {last}";

        private uint Compare(Offer theirs)
        {
            uint version = Math.Min(newest, theirs.Newest), first = theirs.Layouts[0].Version;
            if (version < Math.Max(oldest, first))
            {
                throw new MismatchException(
                    $"no version in common: this side knows {Describe(oldest, newest)},"
                    + $" and the other {Describe(first, theirs.Newest)}");
            }
            ulong there = theirs.Layouts.Last(layout => layout.Version <= version).Fingerprint;
            if (there != fingerprint)
            {
                throw new MismatchException(
                    $"the two sides declare version {version} differently: its fingerprint is"
                    + $" {fingerprint:x16} on this side, and {there:x16} on the other");
            }
            return version;
        }

        private sealed class Offer
        {
            internal readonly uint Newest;

            // Each version in which something changed, from the oldest up.
            internal readonly (uint Version, ulong Fingerprint)[] Layouts;

            internal Offer(uint newest, (uint, ulong)[] layouts)
            {
                (Newest, Layouts) = (newest, layouts);
            }
        }

        private sealed class OrderedCodec : WrapperCodec<Offer>
        {
            internal OrderedCodec() : base(new OfferCodec()) { }

            internal override void Write(ref Writer w, Offer value) => inner.Write(ref w, value);

            internal override Offer Read(ref Reader r)
            {
                long start = r.Position, least = 0;
                Offer offer = inner.Read(ref r);
                if (r.IsDry)
                {
                    return offer;
                }
                foreach ((uint version, _) in offer.Layouts)
                {
                    least = version >= least && version <= offer.Newest
                        ? version + 1L
                        : throw r.Reject(start, "the versions are out of order");
                }
                return offer;
            }
        }

        private sealed class LayoutCodec : RecordCodec<(uint, ulong)>
        {
            internal readonly IntCodec<uint> Version = Ints.UInt32(Number.Fixed(32, 0, uint.MaxValue));
            private readonly IntCodec<ulong> hash = Ints.UInt64(Number.Fixed(64, 0, ulong.MaxValue));

            internal LayoutCodec() : base("", "0", "1") { }

            private protected override void WriteFields(ref Writer w, (uint, ulong) value)
            {
                w.Field(Version, value.Item1);
                w.Field(hash, value.Item2);
            }

            private protected override (uint, ulong) ReadFields(ref Reader r) =>
                (r.Field(Version), r.Field(hash));
        }

        private sealed class OfferCodec : RecordCodec<Offer>
        {
            private readonly LayoutCodec layout = new LayoutCodec();
            private readonly ArrayCodec<(uint, ulong)> layouts;

            internal OfferCodec() : base("Hello", "newest", "layouts")
            {
                layouts = new ArrayCodec<(uint, ulong)>(Length.Prefixed(Number.Fixed(8, 1, 96)), layout, 96);
            }

            private protected override void WriteFields(ref Writer w, Offer value)
            {
                w.Field(layout.Version, value.Newest);
                w.Field(layouts, value.Layouts);
            }

            private protected override Offer ReadFields(ref Reader r) =>
                new Offer(r.Field(layout.Version), r.Field(layouts));
        }
    }
}
