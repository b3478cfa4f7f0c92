import type { Endpoint } from "../codec.ts";
import { asksForStream } from "../shared/fields.ts";
import { defaultUpstream } from "../shared/openai.ts";
import { readRefusal } from "../shared/refusals.ts";

export const endpoint: Endpoint = {
  routes: [{ path: /\/chat\/completions$/, kind: "turn" }],
  defaultUpstream,
  asksForStream,
  readRefusal,
};
