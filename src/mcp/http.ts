import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { Store } from "../store/store.ts";
import { createMcpServer } from "./create-server.ts";

/** One MCP request, for the sessions of a run. It keeps no state, so it outlives a restart of the proxy. */
export async function answerMcp({
  store,
  run,
  request,
}: {
  store: Store;
  run: string;
  request: Request;
}): Promise<Response> {
  if (request.method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });
  const server = createMcpServer({ store, sessions: () => store.sessionsOfRun(run) });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request);
  } finally {
    await server.close();
  }
}
