import { type CallToolResult, Server, type Tool } from "@modelcontextprotocol/server";
import manifest from "../../../package.json" with { type: "json" };
import type { JsonObject } from "../../base/json.ts";
import type { RecalledMedia } from "../../engine/recall/recall.ts";
import type { ToolResult } from "../../engine/recall/tools.ts";
import type { ToolDefinition } from "../../formats/codec.ts";

const toListed = ({ name, description, parameters }: ToolDefinition) => ({
  name,
  description,
  inputSchema: parameters as Tool["inputSchema"],
  // Codex asks for approval without `annotations`, and Claude Code hides the tool without `anthropic/alwaysLoad`.
  annotations: { readOnlyHint: true, openWorldHint: false },
  _meta: { "anthropic/alwaysLoad": true, "anthropic/maxResultSizeChars": 200_000 },
});

function toContent({ mediaType: mimeType, data }: RecalledMedia): CallToolResult["content"][number] {
  if (mimeType.startsWith("image/")) return { type: "image", mimeType, data };
  if (mimeType.startsWith("audio/")) return { type: "audio", mimeType, data };
  return { type: "resource", resource: { uri: "leantail:original", mimeType, blob: data } };
}

export type CallTool = (call: { name: string; input: unknown; meta: JsonObject }) => Promise<ToolResult>;

/** Serves the recall tools. `callTool` decides which sessions they reach. */
export function createMcpServer(tools: ToolDefinition[], callTool: CallTool): Server {
  const server = new Server({ name: "leantail", version: manifest.version }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({ tools: tools.map(toListed) }));
  server.setRequestHandler("tools/call", async ({ params }): Promise<CallToolResult> => {
    const { text, media, isError } = await callTool({
      name: params.name,
      input: params.arguments,
      meta: params._meta ?? {},
    });
    return { content: [{ type: "text", text }, ...(media ? [toContent(media)] : [])], isError };
  });
  return server;
}
