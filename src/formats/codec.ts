import type { Conversation, Rewrite } from "../transcript/message.ts";
import type { JsonObject } from "../util/json.ts";

/** `promptTokens` includes what was read from the cache and written to it. */
export interface Usage {
  promptTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  outputTokens: number;
}

export interface ToolDefinition {
  name: string;
  description: string;
  parameters: { type: "object"; properties: Record<string, JsonObject>; required: string[] };
}

/** All that leantail knows of one wire format. */
export interface Codec<Tool = unknown> {
  /** The request's key that holds the history. */
  historyKey: string;
  read(request: JsonObject): Conversation;
  /** A copy of the request with the rewrite applied. It shares every object that it does not change. */
  write(request: JsonObject, conversation: Conversation, rewrite: Rewrite): JsonObject;
  readUsage(usage: JsonObject): Usage;
  defineTool(tool: ToolDefinition): Tool;
}
