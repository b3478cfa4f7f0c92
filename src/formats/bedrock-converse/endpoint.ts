import { asObject } from "../../base/json.ts";
import type { Endpoint } from "../codec.ts";
import { bedrockFraming, bedrockRoute } from "../shared/bedrock-routes.ts";
import { readRefusal } from "../shared/refusals.ts";

export const endpoint: Endpoint = {
  routes: [
    { ...bedrockRoute("converse"), kind: "turn" },
    {
      ...bedrockRoute("converse-stream"),
      kind: "turn",
      streams: true,
      framing: bedrockFraming(() => import("./frames.ts")),
    },
    {
      ...bedrockRoute("count-tokens"),
      kind: "side",
      bodyStart: /^\s*\{\s*"input"\s*:\s*\{\s*"converse"/,
      wrapper: {
        open: ({ input }) => asObject(asObject(input).converse),
        close: (body, converse) => ({ ...body, input: { ...asObject(body.input), converse } }),
      },
    },
  ],
  // Only the live commands come here. The proxy goes by the cloud, and never guesses a region.
  defaultUpstream: (path) => ({ base: "https://bedrock-runtime.us-east-1.amazonaws.com", path }),
  readRefusal,
};
