import type { Endpoint } from "../codec.ts";
import { asksForStream } from "../shared/fields.ts";
import { readRefusal } from "../shared/refusals.ts";

export const endpoint: Endpoint = {
  routes: [
    { path: /\/messages\/count_tokens$/, kind: "side" },
    // OpenAI's threads have a route that ends the same way.
    { path: /(?<!\/threads\/[^/]+)\/messages$/, kind: "turn" },
  ],
  recognises: (_, headers) => headers.has("anthropic-version") || headers.has("x-api-key"),
  defaultUpstream: (path) => ({ base: "https://api.anthropic.com", path }),
  asksForStream,
  readRefusal,
};
