import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import manifest from "../../package.json" with { type: "json" };
import type { RecalledMedia } from "../recall/recall.ts";
import { runTool, TOOLS } from "../recall/tools.ts";
import type { Store } from "../store/store.ts";

const LISTED = TOOLS.map(({ name, description, parameters }) => ({
  name,
  description,
  inputSchema: parameters,
  // Codex asks for approval without the first, and Claude Code hides the tool without the second.
  annotations: { readOnlyHint: true, openWorldHint: false },
  _meta: { "anthropic/alwaysLoad": true, "anthropic/maxResultSizeChars": 200_000 },
}));

function contentOf({ mediaType: mimeType, data }: RecalledMedia): CallToolResult["content"][number] {
  if (mimeType.startsWith("image/")) return { type: "image", mimeType, data };
  if (mimeType.startsWith("audio/")) return { type: "audio", mimeType, data };
  return { type: "resource", resource: { uri: "leantail:original", mimeType, blob: data } };
}

/** The recall tools. `sessions` gives those that a search may reach, and is asked on each call. Without it, all. */
export function createMcpServer({ store, sessions }: { store: Store; sessions?: () => Promise<string[]> }): Server {
  const server = new Server({ name: "leantail", version: manifest.version }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: LISTED }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }): Promise<CallToolResult> => {
    const sessionId = await sessions?.();
    // A made-up run id opens nothing.
    if (sessionId?.length === 0)
      return { content: [{ type: "text", text: "No session is stored for this agent yet." }], isError: true };
    const { text, media, isError } = await runTool(
      store,
      { name: params.name, input: params.arguments, sessionId },
      { everywhere: !sessions },
    );
    return { content: [{ type: "text", text }, ...(media ? [contentOf(media)] : [])], isError };
  });
  return server;
}
