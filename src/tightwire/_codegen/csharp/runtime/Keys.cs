#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;
    using System.Linq;
    using System.Numerics;
    using System.Runtime.CompilerServices;
    using System.Threading;

    // Python's equality, with hashes for dict keys that a stranger cannot predict.
    internal static class Keys
    {
        private const int LongString = 256;

        // An Any can refer to one long string from each of a great many keys.
        private static readonly ConditionalWeakTable<string, object> LongHashes =
            new ConditionalWeakTable<string, object>();

        private static int nans;

        internal static int Hash(long whole) =>
            unchecked(HashCode.Combine((int)whole, (int)(whole >> 32)));

        // A NaN equals nothing, so each has a hash of its own, or many would share a bucket.
        internal static int Hash(double real) => double.IsNaN(real)
            ? Interlocked.Increment(ref nans)
            : Hash(BitConverter.DoubleToInt64Bits(real == 0 ? 0 : real));

        internal static int Hash(object? key) => key switch
        {
            null or DBNull => 0,
            string { Length: > LongString } text =>
                (int)LongHashes.GetValue(text, each => HashAll(each.AsSpan())),
            string text => HashAll(text.AsSpan()),
            byte[] bytes => HashAll<byte>(bytes),
            object?[] items => items.Aggregate(1, (hash, item) => HashCode.Combine(hash, Hash(item))),
            _ when Whole(key) is BigInteger whole => HashAll<byte>(whole.ToByteArray()),
            _ when Real(key) is double real => Hash(real),
            _ => key.GetHashCode(),
        };

        internal static bool Equal(object? a, object? b) => (a, b) switch
        {
            (null or DBNull, _) => b is null or DBNull,
            (string x, _) => x == b as string,
            (byte[] x, byte[] y) => x.AsSpan().SequenceEqual(y),
            (object?[] x, object?[] y) => x.Length == y.Length && x.Zip(y, Equal).All(same => same),
            (List<object?> x, List<object?> y) => x.Count == y.Count && x.Zip(y, Equal).All(same => same),
            (Dictionary<object, object?> x, Dictionary<object, object?> y) => EqualEntries(x, y, Equal),
            // These spare a BigInteger, which may be garbage.
            (long x, long y) => x == y,
            (_, null or string or byte[]) => false,
            _ when Whole(a) is BigInteger whole => whole == Whole(b),
            _ => Real(a) is double real && real == Real(b),
        };

        internal static bool EqualEntries<TKey, T>(Dictionary<TKey, T> a, Dictionary<TKey, T> b, Func<T, T, bool> equal)
            where TKey : notnull =>
            a.Count == b.Count && a.All(entry => b.TryGetValue(entry.Key, out T? other) && equal(entry.Value, other));

        internal static BigInteger? Integer(object? value) => value switch
        {
            byte or sbyte or short or ushort or int or uint or long =>
                ((IConvertible)value).ToInt64(null),
            ulong whole => whole,
            BigInteger whole => whole,
            _ => (BigInteger?)null,
        };

        internal static double? Real(object? value) => value as double? ?? value as float?;

        private static BigInteger? Whole(object? value) => value switch
        {
            bool flag => flag ? 1 : 0,
            _ when Real(value) is double real && double.IsFinite(real) && real == Math.Floor(real) =>
                new BigInteger(real),
            _ => Integer(value),
        };

        private static int HashAll<T>(ReadOnlySpan<T> items)
        {
            var hash = new HashCode();
            foreach (T item in items)
            {
                hash.Add(item);
            }
            return hash.ToHashCode();
        }
    }
}
