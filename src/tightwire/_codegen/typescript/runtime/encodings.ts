/** Each function gives null for what the encoding cannot carry. */
export interface Encoding {
  readonly name: string;
  /** The bytes in a code unit. */
  readonly unit: number;
  readonly bigEndian: boolean;
  /** The most bytes that a character is taken to need. */
  readonly most: number;
  /** ASCII text without NUL is its own encoding. */
  readonly extendsAscii: boolean;
  /** `text` has no lone surrogate. */
  encode(text: string): Uint8Array | null;
  decode(bytes: Uint8Array): string | null;
}

export const LONE_SURROGATE = /\p{Surrogate}/u;

const ONE_BYTE_UNITS = { unit: 1, bigEndian: false, most: 4, extendsAscii: true };
const utf8Encoder = new TextEncoder();
// Unless told, a decoder drops a leading U+FEFF and replaces bad bytes.
const utf8Decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export const utf8: Encoding = {
  ...ONE_BYTE_UNITS,
  name: "utf-8",
  encode: (text) => utf8Encoder.encode(text),
  decode(bytes) {
    // Browsers refuse a view of a shared or resizable buffer, with the same error as for bad bytes.
    const buffer: object = bytes.buffer;
    const isPlain = buffer instanceof ArrayBuffer && !("resizable" in buffer && buffer.resizable);
    const plain = isPlain ? bytes : new Uint8Array(bytes);
    try {
      return utf8Decoder.decode(plain);
    } catch (error) {
      if ((error as Error).name === "TypeError") return null;
      throw error;
    }
  },
};

/** Java's: each UTF-16 unit by itself as in UTF-8, and NUL in two bytes. */
const modifiedUtf8: Encoding = {
  ...ONE_BYTE_UNITS,
  name: "modified-utf-8",
  most: 6,
  encode(text) {
    const bytes: number[] = [];
    for (let i = 0; i < text.length; i++) {
      const unit = text.charCodeAt(i);
      if (unit > 0 && unit < 0x80) bytes.push(unit);
      else if (unit < 0x800) bytes.push(0xc0 | (unit >> 6), 0x80 | (unit & 63));
      else bytes.push(0xe0 | (unit >> 12), 0x80 | ((unit >> 6) & 63), 0x80 | (unit & 63));
    }
    return Uint8Array.from(bytes);
  },
  decode(bytes) {
    const units: number[] = [];
    for (let i = 0; i < bytes.length;) {
      const lead = bytes[i++]!;
      const more = lead < 0x80 ? 0 : lead >> 5 === 6 ? 1 : lead >> 4 === 14 ? 2 : -1;
      if (more < 0) return null;
      let unit = more ? lead & (63 >> more) : lead;
      for (const end = i + more; i < end; i++) {
        if (bytes[i]! >> 6 !== 2) return null;
        unit = (unit << 6) | (bytes[i]! & 63);
      }
      if (more === 2 ? unit < 0x800 : more === 1 && unit > 0 && unit < 0x80) return null;
      units.push(unit);
    }
    return wellFormed(fromCodes(units));
  },
};

/** One of Unicode's encodings, by Python's name for it. */
export function unicode(name: string): Encoding {
  if (name.endsWith("8")) return name === "utf-8" ? utf8 : modifiedUtf8;
  const bits = name.includes("16") ? 16 : 32;
  const unit = bits / 8;
  const little = name.endsWith("le");
  return {
    name,
    unit,
    bigEndian: !little,
    most: 4,
    extendsAscii: false,
    encode(text) {
      const characters = bits === 16 ? text.split("") : [...text];
      const view = new DataView(new ArrayBuffer(unit * characters.length));
      characters.forEach((character, i) => {
        if (bits === 16) view.setUint16(2 * i, character.charCodeAt(0), little);
        else view.setUint32(4 * i, character.codePointAt(0)!, little);
      });
      return new Uint8Array(view.buffer);
    },
    decode(bytes) {
      if (bytes.length % unit) return null;
      const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
      const codes = Array.from({ length: bytes.length / unit }, (_, i) =>
        bits === 16 ? view.getUint16(2 * i, little) : view.getUint32(4 * i, little),
      );
      if (bits === 32 && codes.some((code) => code > 0x10ffff || code >> 11 === 27)) return null;
      return wellFormed(fromCodes(codes));
    },
  };
}

/** One byte to a character. Those below `first` are Latin-1's; in `table`, U+FFFE is none. */
export function codePage(name: string, first: number, table: string): Encoding {
  const codes = Array.from({ length: 256 }, (_, byte) =>
    byte < first ? byte : (table.codePointAt(byte - first) ?? 0xfffe),
  );
  const bytes = new Map(codes.map((code, byte) => [code, byte]));
  bytes.delete(0xfffe);
  return {
    ...ONE_BYTE_UNITS,
    name,
    extendsAscii: first >= 128,
    encode(text) {
      const found = Array.from(text, (character) => bytes.get(character.codePointAt(0)!) ?? -1);
      return found.includes(-1) ? null : Uint8Array.from(found);
    },
    decode(data) {
      const found = Array.from(data, (byte) => codes[byte]!);
      return found.includes(0xfffe) ? null : fromCodes(found);
    },
  };
}

function wellFormed(text: string): string | null {
  return LONE_SURROGATE.test(text) ? null : text;
}

function fromCodes(codes: number[]): string {
  let text = "";
  // A call takes only so many arguments.
  for (let i = 0; i < codes.length; i += 4096) {
    text += String.fromCodePoint(...codes.slice(i, i + 4096));
  }
  return text;
}
