import {
  createMcpHandler,
  isLegacyRequest,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import type { ToolDefinition } from "../../formats/codec.ts";
import { type CallTool, createMcpServer } from "./create-server.ts";

/** Answers one MCP request, in the protocol of 2025 or of 2026. It keeps no state, so a client outlives a restart of the proxy. */
export async function answerMcp(request: Request, tools: ToolDefinition[], callTool: CallTool): Promise<Response> {
  if (request.method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });
  if (!(await isLegacyRequest(request)))
    return createMcpHandler(() => createMcpServer(tools, callTool), { legacy: "reject" }).fetch(request);
  // The library's handler would answer these with a stream, where plain JSON will do.
  const server = createMcpServer(tools, callTool);
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request);
  } finally {
    await server.close();
  }
}
