import { asArray, asObject, isObject, type JsonObject } from "../../util/json.ts";

export const lastsAnHour = (mark: unknown): boolean => asObject(mark).ttl === "1h";

/**
 * Anthropic refuses a mark for an hour after a shorter one, and a view can move marks past each other. This gives each
 * mark the longest lifetime that follows it, and copies only what it changes.
 */
export function orderCacheMarks(items: unknown[], marksIn: (item: unknown) => JsonObject[]): unknown[] {
  const lastLong = items.findLastIndex((item) => marksIn(item).some((block) => lastsAnHour(block.cache_control)));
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
  return items.map((item, index) => (index < lastLong && marksIn(item).some(isShort) ? lengthen(item) : item));
}
