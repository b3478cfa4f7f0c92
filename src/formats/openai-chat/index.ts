import type { ToolDefinition, WireCodec } from "../codec.ts";
import { composer } from "./compose.ts";
import { endpoint } from "./endpoint.ts";
import { marker } from "./marks.ts";
import { chatReplies } from "./replies.ts";
import { requests } from "./request.ts";
import { chatRounds } from "./rounds.ts";

export interface ChatTool {
  type: "function";
  function: ToolDefinition;
}

export const openaiChat: WireCodec<ChatTool> = {
  ...requests,
  defineTool: (tool) => ({ type: "function", function: tool }),
  marker,
  endpoint,
  composer,
  replies: chatReplies,
  rounds: chatRounds,
};
