import { notFound } from "../base/errors.ts";
import { parseExact, stringifyExact } from "../base/exact-json.ts";
import { asArray } from "../base/json.ts";

// A node keeps the client's message as JSON. A long string that is stored as an original becomes MARK, its hash and
// whatever stood before it (the header of a data URL). A string that starts with MARK of its own gets a second one.
const MARK = "\u0001";
const HASH_LENGTH = 32;
const LONG = 128;

/** The part of a string that may be an original of its own, if it is long enough to be worth a reference. */
function findPackablePart(value: string): string | undefined {
  const part = value.slice(value.startsWith("data:") ? value.indexOf(",") + 1 : 0);
  return part.length >= LONG ? part : undefined;
}

/** `findOriginal` gives the hash of a text that is stored as an original. */
export function packBody(items: unknown[], findOriginal: (text: string) => string | undefined): string {
  return stringifyExact(items, (_, value: unknown) => {
    if (typeof value !== "string") return value;
    const part = findPackablePart(value);
    const hash = part && findOriginal(part);
    if (hash) return `${MARK}${hash}${value.slice(0, -part.length)}`;
    return value.startsWith(MARK) ? `${MARK}${value}` : value;
  });
}

/** The originals that a body refers to. */
export const hashesIn = (body: string): string[] =>
  Array.from(body.matchAll(/(?<=[:,[])"\\u0001([0-9a-f]{32})/g), ([, hash = ""]) => hash);

export function unpackBody(body: string, texts: ReadonlyMap<string, string>): unknown[] {
  const items = parseExact(body, (_, value: unknown) => {
    if (typeof value !== "string" || !value.startsWith(MARK)) return value;
    if (value[1] === MARK) return value.slice(1);
    const text = texts.get(value.slice(1, 1 + HASH_LENGTH));
    if (text === undefined) throw notFound("this session has just been forgotten");
    return value.slice(1 + HASH_LENGTH) + text;
  });
  return asArray(items);
}
