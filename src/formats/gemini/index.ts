import type { ToolDefinition, WireCodec } from "../codec.ts";
import { composer } from "./compose.ts";
import { endpoint } from "./endpoint.ts";
import { geminiReplies } from "./replies.ts";
import { requests } from "./request.ts";
import { geminiRounds } from "./rounds.ts";

/** One of a tool's `functionDeclarations`. */
export interface GeminiFunction {
  name: string;
  description: string;
  parametersJsonSchema: ToolDefinition["parameters"];
}

export const gemini: WireCodec<GeminiFunction> = {
  ...requests,
  defineTool: ({ name, description, parameters }) => ({ name, description, parametersJsonSchema: parameters }),
  endpoint,
  composer,
  replies: geminiReplies,
  rounds: geminiRounds,
};
