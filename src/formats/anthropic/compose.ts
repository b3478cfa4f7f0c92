import { readClaudeVersion } from "../../base/config/model-terms.ts";
import { asObject, asObjects } from "../../base/json.ts";
import type { Composer } from "../composer.ts";

const FIRST_ADAPTIVE_VERSION = 4.6;
const USUAL_OUTPUT_TOKENS = 8192;

export const thinksAdaptively = (model: string): boolean => (readClaudeVersion(model) ?? 0) >= FIRST_ADAPTIVE_VERSION;

function markBlock(item: unknown, place: 0 | -1): unknown {
  const blocks = asObjects(asObject(item).content);
  return {
    ...asObject(item),
    content: blocks.with(place, { ...blocks.at(place), cache_control: { type: "ephemeral" } }),
  };
}

export const composer: Composer = {
  path: "/v1/messages",
  variables: { key: "ANTHROPIC_API_KEY", baseUrl: "ANTHROPIC_BASE_URL" },
  headers: (key) => ({ "anthropic-version": "2023-06-01", ...(key && { "x-api-key": key }) }),
  user: (...texts) => ({ role: "user", content: texts.map((text) => ({ type: "text", text })) }),
  request({ model, system, tools, items, maxOutputTokens = USUAL_OUTPUT_TOKENS, thinks, effort, isOneOff }) {
    const opened = items.with(0, markBlock(items[0], 0));
    const adaptive = thinks && thinksAdaptively(model);
    return {
      model,
      max_tokens: maxOutputTokens,
      system,
      ...(tools.length > 0 && { tools }),
      ...(adaptive && { thinking: { type: "adaptive" } }),
      ...(effort && { output_config: { effort } }),
      messages: isOneOff ? items : opened.with(-1, markBlock(opened.at(-1), -1)),
    };
  },
};
