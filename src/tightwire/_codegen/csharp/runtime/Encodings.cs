#nullable enable

namespace Tightwire.Internal
{
    using System;
    using System.Collections.Generic;
    using System.Linq;
    using System.Text;

    // Strings as Python sees them: runs of code points.
    internal static class Unicode
    {
        // The code point at `at`, which moves past it. A lone surrogate stands for itself.
        internal static int Next(string text, ref int at)
        {
            char unit = text[at++];
            bool isPair = char.IsHighSurrogate(unit) && at < text.Length && char.IsLowSurrogate(text[at]);
            return isPair ? char.ConvertToUtf32(unit, text[at++]) : unit;
        }

        internal static int Count(string text)
        {
            int count = 0;
            for (int at = 0; at < text.Length; count++)
            {
                Next(text, ref at);
            }
            return count;
        }

        // The first code point that `isBad`, shown, or null.
        internal static string? Find(string text, Func<int, bool> isBad)
        {
            for (int at = 0, start = 0; at < text.Length; start = at)
            {
                if (isBad(Next(text, ref at)))
                {
                    return Repr.Of(text[start..at]);
                }
            }
            return null;
        }

        internal static bool IsSurrogate(int point) => point >= 0xd800 && point <= 0xdfff;
    }

    // No encoding here adds or drops a byte order mark, or puts one character for another.
    internal abstract class TextEncoding
    {
        internal readonly string Name;
        internal readonly int UnitBytes, MostBytesEach;
        internal readonly bool BigEndian;

        private TextEncoding(string name, int unitBytes = 1, bool bigEndian = false, int mostBytesEach = 4)
        {
            (Name, UnitBytes, BigEndian, MostBytesEach) = (name, unitBytes, bigEndian, mostBytesEach);
        }

        // One of Unicode's encodings, by Python's name for it.
        internal static TextEncoding Named(string name) => name switch
        {
            "utf-8" => new Standard(name, new UTF8Encoding(false, true)),
            "utf-16-le" => new Standard(name, new UnicodeEncoding(false, false, true), 2),
            "utf-16-be" => new Standard(name, new UnicodeEncoding(true, false, true), 2, true),
            "utf-32-le" or "utf-32-be" => new Utf32(name, bigEndian: name == "utf-32-be"),
            _ => new Java(),
        };

        // Bytes below `first` are Latin-1's. In `rest`, U+FFFE is a byte that stands for nothing.
        internal static TextEncoding CodePage(string name, int first, string rest) =>
            new Table(name, string.Concat(Enumerable.Range(0, first).Select(code => (char)code)) + rest);

        // Appends the text to a writer that is on a byte boundary.
        internal abstract void Encode(ref Writer w, string text);

        // Null for bytes that are not valid.
        internal abstract string? Decode(ReadOnlySpan<byte> bytes);

        private EncodeException Refuse(string text, Func<int, bool> isBad) => new EncodeException(
            $"{Repr.Of(text)} holds {Unicode.Find(text, isBad)}, which {Name} cannot store");

        private class Standard : TextEncoding
        {
            private readonly Encoding encoding;

            internal Standard(string name, Encoding encoding, int unitBytes = 1, bool bigEndian = false)
                : base(name, unitBytes, bigEndian)
            {
                this.encoding = encoding;
            }

            internal override void Encode(ref Writer w, string text)
            {
                try
                {
                    encoding.GetBytes(text, w.Extend(encoding.GetByteCount(text)));
                }
                catch (EncoderFallbackException)
                {
                    throw Refuse(text, Unicode.IsSurrogate);
                }
            }

            internal override string? Decode(ReadOnlySpan<byte> bytes)
            {
                try
                {
                    return encoding.GetString(bytes);
                }
                catch (DecoderFallbackException)
                {
                    return null;
                }
            }
        }

        // .NET's own encoder makes garbage on every call.
        private sealed class Utf32 : Standard
        {
            internal Utf32(string name, bool bigEndian)
                : base(name, new UTF32Encoding(bigEndian, false, true), 4, bigEndian) { }

            internal override void Encode(ref Writer w, string text)
            {
                for (int at = 0; at < text.Length;)
                {
                    int point = Unicode.Next(text, ref at);
                    if (Unicode.IsSurrogate(point))
                    {
                        throw Refuse(text, Unicode.IsSurrogate);
                    }
                    w.PutWord(BigEndian == w.MsbFirst ? (ulong)point : Bits.Swap((ulong)point, 32), 32);
                }
            }
        }

        private sealed class Table : TextEncoding
        {
            private const char None = '\ufffe';

            private readonly string characters;
            private readonly Dictionary<int, byte> codes = new Dictionary<int, byte>();

            internal Table(string name, string characters) : base(name)
            {
                this.characters = characters.PadRight(256, None);
                for (int code = 0; code < characters.Length; code++)
                {
                    codes[characters[code]] = (byte)code;
                }
                codes.Remove(None);
            }

            internal override void Encode(ref Writer w, string text)
            {
                Span<byte> bytes = w.Extend(text.Length);
                for (int i = 0; i < text.Length; i++)
                {
                    if (!codes.TryGetValue(text[i], out bytes[i]))
                    {
                        throw Refuse(text, point => !codes.ContainsKey(point));
                    }
                }
            }

            internal override string? Decode(ReadOnlySpan<byte> bytes)
            {
                var text = new StringBuilder(bytes.Length);
                foreach (byte code in bytes)
                {
                    if (characters[code] == None)
                    {
                        return null;
                    }
                    text.Append(characters[code]);
                }
                return text.ToString();
            }
        }

        // Each UTF-16 unit by itself as in UTF-8, and NUL in two bytes.
        private sealed class Java : TextEncoding
        {
            private static readonly Func<int, bool> IsLone = Unicode.IsSurrogate;

            internal Java() : base("modified-utf-8", mostBytesEach: 6) { }

            internal override void Encode(ref Writer w, string text)
            {
                if (Unicode.Find(text, IsLone) != null)
                {
                    throw Refuse(text, IsLone);
                }
                foreach (uint unit in text)
                {
                    int more = unit >= 0x800 ? 2 : unit >= 0x80 || unit == 0 ? 1 : 0;
                    w.PutWord((more == 2 ? 0xe0u : more == 1 ? 0xc0u : 0) | unit >> 6 * more, 8);
                    while (more-- > 0)
                    {
                        w.PutWord(0x80 | unit >> 6 * more & 0x3f, 8);
                    }
                }
            }

            internal override string? Decode(ReadOnlySpan<byte> bytes)
            {
                var units = new StringBuilder(bytes.Length);
                for (int at = 0; at < bytes.Length;)
                {
                    int lead = bytes[at++], more = lead >= 0xe0 ? 2 : lead >= 0xc0 ? 1 : 0;
                    if (lead is (>= 0x80 and < 0xc0) or >= 0xf0 || more > bytes.Length - at)
                    {
                        return null;
                    }
                    int unit = more == 0 ? lead : lead & 0x1f;
                    foreach (byte next in bytes.Slice(at, more))
                    {
                        if (next >> 6 != 2)
                        {
                            return null;
                        }
                        unit = unit << 6 | next & 0x3f;
                    }
                    if ((more == 2 && unit < 0x800) || (more == 1 && unit is > 0 and < 0x80))
                    {
                        return null;
                    }
                    units.Append((char)unit);
                    at += more;
                }
                string text = units.ToString();
                return Unicode.Find(text, IsLone) == null ? text : null;
            }
        }
    }
}
