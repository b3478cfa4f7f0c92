import { isExactNumber, parseExact, toPlainNumber } from "./exact-json.ts";
import { checkJson } from "./limits.ts";

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isExactNumber(value);
}

// Requests and logs are read loosely: a field of the wrong type counts as absent.
export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const asObjects = (value: unknown): JsonObject[] => asArray(value).filter(isObject);
export const asString = (value: unknown): string => (typeof value === "string" ? value : "");

export function asNumber(value: unknown): number {
  const plain = toPlainNumber(value);
  return typeof plain === "number" && Number.isFinite(plain) ? plain : 0;
}

/** Any value as text. `String` throws on an object that has a field named `toString`. */
export const asText = (value: unknown): string => (typeof value === "string" ? value : stableStringify(value));

export function omit(object: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}

/** The parsed value, or undefined where the text is not JSON, or is past the limits on it. */
export function tryParse(text: string, parse: (text: string) => unknown = JSON.parse): unknown {
  try {
    checkJson(text);
    return parse(text);
  } catch {
    return undefined;
  }
}

/** The same for JSON that may be written out again, whose numbers must keep their digits. */
export const tryParseExact = (text: string): unknown => tryParse(text, parseExact);

/** JSON that is the same whatever the order of the keys. `without` names keys to leave out at the top. */
export function stableStringify(value: unknown, without?: readonly string[]): string {
  if (Array.isArray(value)) return `[${value.map((item) => stableStringify(item)).join(",")}]`;
  if (!isObject(value)) return isExactNumber(value) ? value.hashed : (JSON.stringify(value) ?? "null");
  let members = "";
  for (const key of Object.keys(value).sort()) {
    if (value[key] === undefined || without?.includes(key)) continue;
    members += `${members && ","}${JSON.stringify(key)}:${stableStringify(value[key])}`;
  }
  return `{${members}}`;
}

/** Usage with the counts of a later event, which repeats some, and leaves others null or 0. */
export function withCounts(usage: unknown, later: unknown): JsonObject {
  return {
    ...asObject(usage),
    ...Object.fromEntries(Object.entries(asObject(later)).filter(([, count]) => toPlainNumber(count))),
  };
}

export const isNumberOrFlag = (value: unknown): boolean =>
  typeof value === "number" || typeof value === "boolean" || isExactNumber(value);
