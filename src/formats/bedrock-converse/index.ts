import type { ToolDefinition, WireCodec } from "../codec.ts";
import { composer } from "./compose.ts";
import { endpoint } from "./endpoint.ts";
import { marker } from "./marks.ts";
import { converseReplies } from "./replies.ts";
import { requests } from "./request.ts";
import { converseRounds } from "./rounds.ts";

/** AWS's SDK takes only a schema whose type shows it to be JSON. */
type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** One of the `tools` in a `toolConfig`. */
export interface ConverseTool {
  toolSpec: { name: string; description: string; inputSchema: { json: Json } };
}

const defineTool = ({ name, description, parameters }: ToolDefinition): ConverseTool => ({
  toolSpec: { name, description, inputSchema: { json: parameters as Json } },
});

export const bedrockConverse: WireCodec<ConverseTool> = {
  ...requests,
  defineTool,
  marker,
  endpoint,
  composer,
  replies: converseReplies,
  rounds: converseRounds,
};
