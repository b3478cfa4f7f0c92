import { readClaudeVersion } from "../../base/config/model-terms.ts";
import type { Composer } from "../composer.ts";
import { CREDENTIALS, isOpenAiReasoner } from "../shared/openai.ts";

export const composer: Composer = {
  ...CREDENTIALS,
  path: "/v1/chat/completions",
  user: (...texts) => ({ role: "user", content: texts.join("\n\n") }),
  request: ({ model, system, tools, items, maxOutputTokens, effort, isOneOff }) => ({
    model,
    // OpenAI's reasoning models refuse the older field, and many other servers do not know the newer one.
    [isOpenAiReasoner(model) ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
    ...(tools.length > 0 && { tools }),
    ...(effort && { reasoning_effort: effort }),
    // Claude caches nothing unasked, and gateways pass this on to it.
    ...(!isOneOff && readClaudeVersion(model) !== undefined && { cache_control: { type: "ephemeral" } }),
    messages: system ? [{ role: "system", content: system }, ...items] : items,
  }),
};
