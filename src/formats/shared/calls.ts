import { isObject, type JsonObject, stableStringify, tryParse } from "../../base/json.ts";
import { endOfValue } from "../../base/json-ends.ts";
import { flatMap } from "../../base/lists.ts";
import type { ArgumentPart, Part, PartEdit } from "../../core/transcript/message.ts";

/** An argument this long is an original of its own. Node hashes depend on it, so it can never change. */
const HEAVY_CHARACTERS = 256;

export interface CallSite {
  id: string;
  tool: string;
  block: number;
  /** Its arguments cannot be dropped. */
  fixed?: boolean;
}

function heavyArguments(input: JsonObject, { block, fixed }: CallSite): ArgumentPart[] {
  return flatMap(Object.keys(input).sort(), (key): ArgumentPart[] => {
    const value = input[key];
    const text = typeof value === "string" ? value : stableStringify(value);
    return text.length < HEAVY_CHARACTERS ? [] : [{ kind: "argument", key, text, block, fixed }];
  });
}

export function readCall(input: JsonObject, site: CallSite): Part[] {
  const { id, tool, block, fixed } = site;
  const heavy = heavyArguments(input, site);
  const text = stableStringify(
    input,
    heavy.map(({ key }) => key),
  );
  return [{ kind: "call", id, tool, block, fixed, input, text }, ...heavy];
}

/** Reads arguments that are JSON in a string, which a model may have left malformed. */
export function readJsonCall(source: string, site: CallSite): Part[] {
  const input = tryParse(source);
  if (!isObject(input)) return [{ kind: "call", ...site, input: {}, text: source }];
  if (!/\d{16}/.test(source)) return readCall(input, site);
  // Parsing rounds an integer this long, so all but the strings are kept as they were written.
  const heavy = heavyArguments(input, site).filter(({ key }) => typeof input[key] === "string");
  const keys = heavy.map(({ key }) => key);
  return [{ kind: "call", ...site, input, text: withoutMembers(source, keys) }, ...heavy];
}

export function droppedKeys(edits: PartEdit[], block: number): string[] {
  return edits.flatMap(({ part }) => (part.kind === "argument" && part.block === block ? [part.key] : []));
}

/** Takes keys out of a JSON object's source. The other members keep their bytes. */
export function withoutMembers(source: string, keys: string[]): string {
  if (!keys.length) return source;
  const [dropped, kept] = [new Set<unknown>(keys), [] as string[]];
  for (let start = source.indexOf('"'); start >= 0; ) {
    const endOfKey = endOfValue(source, start);
    const end = endOfValue(source, endOfKey);
    if (!dropped.has(tryParse(source.slice(start, endOfKey)))) kept.push(source.slice(start, end).trim());
    start = source.indexOf('"', end);
  }
  return `{${kept.join(",")}}`;
}
