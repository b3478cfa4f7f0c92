import type { ToolDefinition, WireCodec } from "../codec.ts";
import { composer } from "./compose.ts";
import { endpoint } from "./endpoint.ts";
import { marker } from "./marks.ts";
import { responsesReplies } from "./replies.ts";
import { requests } from "./request.ts";
import { responsesRounds } from "./rounds.ts";

export interface ResponsesTool extends ToolDefinition {
  type: "function";
  strict: false;
}

export const openaiResponses: WireCodec<ResponsesTool> = {
  ...requests,
  defineTool: (tool) => ({ type: "function", ...tool, strict: false }),
  marker,
  endpoint,
  composer,
  replies: responsesReplies,
  rounds: responsesRounds,
};
