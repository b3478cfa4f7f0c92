import type { Composer } from "../composer.ts";
import { CREDENTIALS, isOpenAiReasoner } from "../shared/openai.ts";

export const composer: Composer = {
  ...CREDENTIALS,
  path: "/v1/responses",
  user: (...texts) => ({ role: "user", content: texts.map((text) => ({ type: "input_text", text })) }),
  request: ({ model, system, tools, items, maxOutputTokens, thinks }) => ({
    model,
    instructions: system,
    max_output_tokens: maxOutputTokens,
    store: false,
    ...(tools.length > 0 && { tools }),
    ...(isOpenAiReasoner(model) && {
      include: ["reasoning.encrypted_content"],
      ...(thinks && { reasoning: { effort: "medium" } }),
    }),
    input: items,
  }),
};
