import { asObject, asString, omit } from "../../base/json.ts";
import type { Endpoint } from "../codec.ts";
import { findIssuer } from "../providers/credentials.ts";
import { asksForStream } from "../shared/fields.ts";
import { readRefusal } from "../shared/refusals.ts";
import { bedrockRoutes } from "./bedrock/routes.ts";

export const endpoint: Endpoint = {
  routes: [
    { path: /\/messages\/count_tokens$/, kind: "side" },
    // OpenAI's threads have a route that ends the same way.
    { path: /(?<!\/threads\/[^/]+)\/messages$/, kind: "turn" },
    ...bedrockRoutes,
    { path: /\/publishers\/anthropic\/models\/count-tokens:rawPredict$/, kind: "side", cloud: "vertex" },
    { path: /\/publishers\/anthropic\/models\/(?<model>[^/]+):(streamR|r)awPredict$/, kind: "turn", cloud: "vertex" },
  ],
  recognises: (path, headers) =>
    path.includes("/publishers/anthropic/") ||
    headers.has("anthropic-version") ||
    headers.has("x-api-key") ||
    findIssuer(headers)?.name === "Anthropic",
  defaultUpstream: (path) => ({ base: "https://api.anthropic.com", path }),
  asksForStream,
  readRefusal,
  toPing(request) {
    const { thinking, output_config, tool_choice, compaction } = request;
    const needsOutput =
      asObject(thinking).type === "enabled" ||
      asObject(output_config).format ||
      /^(any|tool)$/.test(asString(asObject(tool_choice).type));
    // These settings need output, and a ping without them would renew another entry of the cache.
    return needsOutput || compaction ? undefined : { ...omit(request, ["stream"]), max_tokens: 0 };
  },
};
