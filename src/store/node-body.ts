import type { TranscriptMessage } from "../transcript/transcript.ts";
import { parseExact, stringifyExact } from "../util/exact-json.ts";
import { asArray } from "../util/json.ts";

// A node keeps the client's message as JSON. A long string that is stored as an original becomes MARK, its hash and
// whatever stood before it (the header of a data URL). A string that starts with MARK of its own gets a second one.
const MARK = "\u0001";
const HASH_LENGTH = 32;
const LONG = 128;

export function packBody({ source, originals }: TranscriptMessage): string {
  const hashes = new Map(
    originals.filter(({ part }) => part.text.length >= LONG).map(({ part, hash }) => [part.text, hash]),
  );
  return stringifyExact(source.items, (_, value: unknown) => {
    if (typeof value !== "string") return value;
    const start = value.startsWith("data:") ? value.indexOf(",") + 1 : 0;
    const hash = hashes.get(value.slice(start));
    if (hash) return `${MARK}${hash}${value.slice(0, start)}`;
    return value.startsWith(MARK) ? `${MARK}${value}` : value;
  });
}

export function unpackBody(body: string, textOf: (hash: string) => string): unknown[] {
  const items = parseExact(body, (_, value: unknown) => {
    if (typeof value !== "string" || !value.startsWith(MARK)) return value;
    if (value[1] === MARK) return value.slice(1);
    return value.slice(1 + HASH_LENGTH) + textOf(value.slice(1, 1 + HASH_LENGTH));
  });
  return asArray(items);
}
