import type { ToolDefinition, WireCodec } from "../codec.ts";
import { composer } from "./compose.ts";
import { endpoint } from "./endpoint.ts";
import { marker } from "./marks.ts";
import { anthropicReplies } from "./replies.ts";
import { requests } from "./request.ts";
import { anthropicRounds } from "./rounds.ts";

export interface AnthropicTool {
  name: string;
  description: string;
  input_schema: ToolDefinition["parameters"];
}

export const anthropic: WireCodec<AnthropicTool> = {
  ...requests,
  defineTool: ({ name, description, parameters }) => ({ name, description, input_schema: parameters }),
  marker,
  endpoint,
  composer,
  replies: anthropicReplies,
  rounds: anthropicRounds,
};
