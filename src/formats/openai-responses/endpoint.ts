import { asObject, omit } from "../../base/json.ts";
import type { Endpoint } from "../codec.ts";
import { asksForStream } from "../shared/fields.ts";
import { defaultUpstream } from "../shared/openai.ts";
import { readRefusal } from "../shared/refusals.ts";

export const endpoint: Endpoint = {
  routes: [
    { path: /\/openai\/responses$/, query: /[?&]api-version=/, kind: "turn", cloud: "azure" },
    { path: /\/responses\/(input_tokens|compact)$/, kind: "side" },
    { path: /\/responses$/, kind: "turn" },
  ],
  recognises: (path, headers) => path.includes("/responses/") || headers.has("chatgpt-account-id"),
  defaultUpstream,
  asksForStream,
  readRefusal,
  toPing: (request) => ({
    ...omit(request, ["stream", "stream_options", "background"]),
    prompt_cache_options: { ...asObject(request.prompt_cache_options), prewarm: true },
    store: false,
    // The least that is allowed, in case a server ignores `prewarm`.
    max_output_tokens: 16,
  }),
};
