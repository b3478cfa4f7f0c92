import { asObject, asString, type JsonObject } from "../../../base/json.ts";
import { joinPieces } from "../../../base/json-pieces.ts";
import type { EndpointRoute } from "../../codec.ts";
import { bedrockFraming, bedrockRoute } from "../../shared/bedrock-routes.ts";

// Bedrock's InvokeModel. Its body is a Messages request without `model` and `stream`.

/** Other makers' models have these routes too, and `messages` of their own kinds. */
const ifForClaude = (request: JsonObject): JsonObject => (request.anthropic_version ? request : {});

const route = (action: string, own: Omit<EndpointRoute, "path">): EndpointRoute => ({
  ...bedrockRoute(action),
  wrapper: { open: ifForClaude, close: (_, view) => view },
  // AWS's SDKs read `message`, and Anthropic's read `error`.
  errorBody: (usual) => ({ ...usual, message: asObject(usual.error).message }),
  ...own,
});

export const bedrockRoutes: EndpointRoute[] = [
  route("invoke", { kind: "turn" }),
  route("invoke-with-response-stream", {
    kind: "turn",
    streams: true,
    framing: bedrockFraming(() => import("./frames.ts")),
  }),
  route("count-tokens", {
    kind: "side",
    wrapper: {
      open: ({ input }, parse) =>
        ifForClaude(parse(Buffer.from(asString(asObject(asObject(input).invokeModel).body), "base64"))),
      close(body, view) {
        const input = asObject(body.input);
        const invokeModel = { ...asObject(input.invokeModel), body: Buffer.from(joinPieces(view)).toString("base64") };
        return { ...body, input: { ...input, invokeModel } };
      },
    },
  }),
];
