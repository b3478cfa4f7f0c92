import { asArray, asObject, asString, type JsonObject } from "../../base/json.ts";
import type { Lifetime, Mark } from "../../core/policy/plan-marks.ts";
import type { PlacedBlock } from "../marker.ts";
import { lastsAnHour } from "./cache-marks.ts";
import { toBlocks } from "./content.ts";

// What the markers of all formats share.

type Path = PlacedBlock["path"];

export const ANTHROPIC_LIMITS = { most: 4, lookBack: 20, hasLongLifetime: true };
/** OpenAI's own breakpoint at the prompt's end takes the fourth place, and it looks for an entry only at a breakpoint. */
export const OPENAI_LIMITS = { most: 3, lookBack: 1 };

export const lifetimeOf = (mark: unknown): Lifetime | undefined =>
  mark ? (lastsAnHour(mark) || asObject(mark).ttl === "12h" ? "long" : "usual") : undefined;

export const hasWords = (block: unknown): boolean =>
  /^(input_)?text$/.test(asString(asObject(block).type)) && /\S/.test(asString(asObject(block).text));

/** The system messages that lead a list are `fixed`. */
export function rolesOf(items: unknown[], roleOf: (item: JsonObject) => PlacedBlock["role"]): PlacedBlock["role"][] {
  const roles = items.map((item) => roleOf(asObject(item)));
  const first = roles.findIndex((role) => role !== "system");
  return roles.fill("fixed", 0, first < 0 ? roles.length : first);
}

/** A block, after any marked blocks inside it. Those take no new mark, but count towards the limit. */
export function placeBlock(value: unknown, place: Omit<PlacedBlock, "mark">, key = "cache_control"): PlacedBlock[] {
  const block = asObject(value);
  const inside = (list: unknown, ...keys: string[]) =>
    asArray(list)
      .flatMap((inner, index) =>
        placeBlock(inner, { ...place, takesMark: false, path: [...place.path, ...keys, index] }, key),
      )
      .filter(({ mark }) => mark);
  return [
    ...inside(block.content, "content"),
    ...inside(asObject(block.source).content, "source", "content"),
    { ...place, mark: lifetimeOf(block[key]) },
  ];
}

/** The blocks of a list, or the one that a string stands for. */
export function placeBlocks(
  content: unknown,
  { role, path, key }: Pick<PlacedBlock, "role" | "path"> & { key?: string },
  takesMark: (block: JsonObject) => boolean,
): PlacedBlock[] {
  return toBlocks(content).flatMap((block, index) =>
    // A system message in the history may lapse, and its entry with it.
    placeBlock(
      block,
      { role, takesMark: role !== "system" && takesMark(asObject(block)), path: [...path, index] },
      key,
    ),
  );
}

/** A mark on a whole message or on the request, if it has one. */
export function markOn(holder: unknown, role: PlacedBlock["role"], path: Path): PlacedBlock[] {
  const mark = lifetimeOf(asObject(holder).cache_control);
  return mark ? [{ role, path, takesMark: false, mark }] : [];
}

/** A copy with each mark's block changed. Content that is a string becomes a list of one block. */
export function writeMarks(
  view: JsonObject,
  marks: Mark<PlacedBlock>[],
  withMark: (block: JsonObject, lifetime: Lifetime) => JsonObject,
  textType = "text",
): JsonObject {
  const edit = (value: unknown, [key, ...rest]: Path, lifetime: Lifetime): unknown => {
    if (key === undefined) return withMark(asObject(value), lifetime);
    if (typeof key === "string") return { ...asObject(value), [key]: edit(asObject(value)[key], rest, lifetime) };
    const list = toBlocks(value, textType);
    return list.with(key, edit(list[key], rest, lifetime));
  };
  return marks.reduce((marked, { block, lifetime }) => asObject(edit(marked, block.path, lifetime)), view);
}

export const toCacheControl = (own: unknown, lifetime: Lifetime): JsonObject => ({
  type: "ephemeral",
  ...asObject(own),
  ...(lifetime === "long" && { ttl: "1h" }),
});

export const withCacheControl = (block: JsonObject, lifetime: Lifetime): JsonObject => ({
  ...block,
  cache_control: toCacheControl(block.cache_control, lifetime),
});

export const BREAKPOINT = "prompt_cache_breakpoint";

export const withBreakpoint = (block: JsonObject, lifetime: Lifetime): JsonObject => ({
  ...block,
  [BREAKPOINT]: { mode: "explicit", ...asObject(block[BREAKPOINT]), ...(lifetime === "long" && { ttl: "12h" }) },
});

/** A client that has turned off OpenAI's own breakpoint means to cache only what it marks. */
export const placesOwnBreakpoints = (view: JsonObject): boolean =>
  asObject(view.prompt_cache_options).mode === "explicit";
