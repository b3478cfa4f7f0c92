import { asObject } from "../../base/json.ts";
import { thinksAdaptively } from "../anthropic/compose.ts";
import type { Composer } from "../composer.ts";
import { blocksOf } from "./blocks.ts";
import { CACHE_POINT, takesCachePoints } from "./cache-points.ts";

const withPoint = (item: unknown, place: number) => ({
  ...asObject(item),
  content: blocksOf(item).toSpliced(place, 0, CACHE_POINT),
});

function withPoints(items: unknown[]): unknown[] {
  const opened = items.with(0, withPoint(items[0], 1));
  return items.length > 1 ? opened.with(-1, withPoint(items.at(-1), Infinity)) : opened;
}

export const composer: Composer = {
  path: "/model/{model}/converse",
  variables: { key: "AWS_BEARER_TOKEN_BEDROCK", baseUrl: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME" },
  headers: (key): Record<string, string> => (key ? { authorization: `Bearer ${key}` } : {}),
  user: (...texts) => ({ role: "user", content: texts.map((text) => ({ text })) }),
  request: ({ model, system, tools, items, maxOutputTokens, thinks, isOneOff }) => ({
    ...(system && { system: [{ text: system }] }),
    ...(tools.length > 0 && { toolConfig: { tools } }),
    ...(thinks && thinksAdaptively(model) && { additionalModelRequestFields: { thinking: { type: "adaptive" } } }),
    inferenceConfig: { maxTokens: maxOutputTokens },
    messages: isOneOff || !takesCachePoints(model) ? [...items] : withPoints(items),
  }),
};
