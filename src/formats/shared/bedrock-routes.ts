import type { EndpointRoute, Frames, Framing } from "../codec.ts";

/** What every route of a model on Bedrock has. The model may be an ARN, whose slashes a client need not escape. */
export const bedrockRoute = (action: string): Pick<EndpointRoute, "path" | "cloud" | "streams"> => ({
  path: new RegExp(`/model/(?<model>.{1,2048})/${action}$`),
  cloud: "bedrock",
  streams: false,
});

export const bedrockFraming = (load: () => Promise<{ frames: Frames }>): Framing => ({
  contentType: "application/vnd.amazon.eventstream",
  load: async () => (await load()).frames,
});
