import { asObject, asObjects, type JsonObject } from "../../base/json.ts";

// Google reads JSON as it reads protocol buffers: a field has two spellings, and a list of one needs no brackets.

const spellings = new Map<string, string>();

function inSnakeCase(name: string): string {
  const spelt = spellings.get(name) ?? name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  spellings.set(name, spelt);
  return spelt;
}

export const bothSpellings = (...names: string[]): string[] => names.flatMap((name) => [name, inSnakeCase(name)]);

/** A field's name as this object spells it. */
export const keyIn = (holder: JsonObject, name: string): string =>
  holder[inSnakeCase(name)] === undefined ? name : inSnakeCase(name);

export const field = (holder: unknown, name: string): unknown => asObject(holder)[keyIn(asObject(holder), name)];

/** A copy in which one field that holds an object has these members changed. */
export const withMembers = (holder: JsonObject, name: string, members: JsonObject): JsonObject => ({
  ...holder,
  [keyIn(holder, name)]: { ...asObject(field(holder, name)), ...members },
});

export const toList = (value: unknown): unknown[] => (Array.isArray(value) ? value : value == null ? [] : [value]);

/** The parts of a content. Google's SDKs also take a bare string for a part. */
export const partsOf = (content: unknown): JsonObject[] =>
  toList(asObject(content).parts).map((part) => (typeof part === "string" ? { text: part } : asObject(part)));

/** A history or a system prompt as a list of contents. Google's SDKs take the parts of a single one in its place. */
export function toContents(given: unknown): unknown[] {
  const list = toList(given);
  const areContents = !list.length || asObjects(list).some(({ role, parts }) => role || parts);
  return areContents ? list : [{ role: "user", parts: partsOf({ parts: list }) }];
}
