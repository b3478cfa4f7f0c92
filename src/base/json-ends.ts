// Finds where things end in JSON without parsing it. Strings are skipped whole, as they are nearly all of a request.

export const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\,:[]{}');

type Source = string | Buffer;

const codeAt = (source: Source, at: number) => (typeof source === "string" ? source.charCodeAt(at) : source[at]);
const nextQuote = (source: Source, from: number) =>
  typeof source === "string" ? source.indexOf('"', from) : source.indexOf(0x22, from);

/** Where the string that opens at `start` closes. */
export function endOfString(source: Source, start: number): number {
  for (let end = nextQuote(source, start + 1); end >= 0; end = nextQuote(source, end + 1)) {
    let escapes = 0;
    while (codeAt(source, end - escapes - 1) === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return end;
  }
  return source.length;
}

/** Where the next value ends, if it is valid. The parser is what checks that. */
export function endOfValue(source: Source, start: number): number {
  let depth = 0;
  for (let at = start; at < source.length; at++) {
    const code = codeAt(source, at);
    if (code === QUOTE) at = endOfString(source, at);
    else if (code === OPEN_LIST || code === OPEN_MAP) depth++;
    else if (code === CLOSE_LIST || code === CLOSE_MAP || code === COMMA) {
      if (!depth) return at;
      if (code !== COMMA) depth--;
    } else continue;
    if (!depth) return Math.min(at + 1, source.length);
  }
  return source.length;
}
