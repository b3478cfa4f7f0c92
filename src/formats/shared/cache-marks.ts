import { asArray, asNumber, asObject, isObject, type JsonObject } from "../../base/json.ts";
import { oncePerValue } from "../../base/once-per-value.ts";
import type { Conversation } from "../../core/transcript/message.ts";
import { CACHE_MARKS, nestedBlocks } from "./content.ts";

export const lastsAnHour = (mark: unknown): boolean => asObject(mark).ttl === "1h";

/**
 * Anthropic refuses a mark for an hour after a shorter one, and a view can move marks past each other. This gives each
 * mark the longest lifetime that follows it, and copies only what it changes.
 */
export function orderCacheMarks(items: unknown[]): unknown[] {
  const lastLong = items.findLastIndex((item) => markedBlocks(item).some((block) => lastsAnHour(block.cache_control)));
  const isShort = ({ cache_control: mark }: JsonObject) => Boolean(mark) && !lastsAnHour(mark);
  const lengthen = (value: unknown): unknown => {
    if (!isObject(value)) return value;
    return {
      ...value,
      ...(isShort(value) && { cache_control: { ...asObject(value.cache_control), ttl: "1h" } }),
      ...(Array.isArray(value.content) && { content: asArray(value.content).map(lengthen) }),
    };
  };
  if (lastLong < 1) return items;
  return items.map((item, index) => (index < lastLong && markedBlocks(item).some(isShort) ? lengthen(item) : item));
}

/** The cache that an Anthropic cache mark asks for, where that is not the usual one. */
export const cacheAskedBy = (mark: unknown): Conversation["cache"] =>
  lastsAnHour(mark) ? { ttlMs: 3_600_000, write: 2 } : undefined;

/** A request's `marks`, by whether its history has one, and else whether its tools or its system prompt do. */
export function describeMarks(
  inHistory: unknown,
  inFixed: unknown,
  ifNone: "none" | "none seen",
): Conversation["marks"] {
  if (inHistory) return undefined;
  return inFixed ? "fixed" : ifNone;
}

/** How many of the tokens that Anthropic wrote to its cache last an hour. Undefined where its usage does not say. */
export function readHourWrites(usage: unknown): number | undefined {
  const tokens = asObject(asObject(usage).cache_creation).ephemeral_1h_input_tokens;
  return tokens === undefined ? undefined : asNumber(tokens);
}

export const markedBlocks = oncePerValue((item) =>
  nestedBlocks([item]).filter((block) => CACHE_MARKS.some((key) => block[key])),
);

/** The last Anthropic cache mark on these messages or in them. */
export function lastCacheMark(items: unknown[]): unknown {
  const markOf = (item: unknown) =>
    markedBlocks(item).findLast(({ cache_control }) => cache_control)?.cache_control ?? asObject(item).cache_control;
  return markOf(items.findLast(markOf) ?? {});
}
