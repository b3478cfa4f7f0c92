import type { Endpoint } from "../codec.ts";
import { asksForStream } from "../shared/fields.ts";
import { defaultUpstream } from "../shared/openai.ts";
import { readRefusal } from "../shared/refusals.ts";

export const endpoint: Endpoint = {
  routes: [
    { path: /\/openai\/deployments\/(?<model>[^/]+)\/chat\/completions$/, kind: "turn", cloud: "azure" },
    { path: /\/chat\/completions$/, kind: "turn" },
  ],
  defaultUpstream,
  asksForStream,
  readRefusal,
};
