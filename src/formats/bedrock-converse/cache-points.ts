import { readClaudeVersion } from "../../base/config/model-terms.ts";
import { asArray, asObject, asString, type JsonObject } from "../../base/json.ts";
import { blocksOf } from "./blocks.ts";

// A cache mark is a block of its own here. It ends the prefix that stands before it.

export const CACHE_POINT = { cachePoint: { type: "default" } };

export const isCachePoint = ({ cachePoint }: JsonObject): boolean => Boolean(cachePoint);

/** Bedrock refuses a point after reasoning, and after some documents. */
export const mayPrecedePoint = ({ text, image, toolUse, toolResult, toolSpec }: JsonObject): boolean =>
  Boolean(image || toolUse || toolResult || toolSpec) || /\S/.test(asString(text));

/** The blocks with more of them, which stand before a point that ends the list, so that it covers them. */
export const addBeforePoint = (blocks: JsonObject[], added: unknown[]): unknown[] =>
  asArray(blocks).toSpliced(blocks.findLastIndex((block) => !isCachePoint(block)) + 1, 0, ...added);

export const cachePointsIn = (item: unknown): JsonObject[] => blocksOf(item).filter(isCachePoint);

export const withoutCachePoints = (item: unknown): unknown =>
  cachePointsIn(item).length
    ? { ...asObject(item), content: blocksOf(item).filter((block) => !isCachePoint(block)) }
    : item;

/** Bedrock refuses a point for a model that has no cache, so a name that is in doubt gets none. */
export const takesCachePoints = (model: string): boolean =>
  (readClaudeVersion(model) ?? 0) >= 4 || /claude-3-(7-sonnet|5-haiku)/.test(model);
