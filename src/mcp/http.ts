import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import type { Store } from "../store/store.ts";
import { createMcpServer } from "./create-server.ts";

/** One MCP request, for the sessions of a run. It keeps no state, so it outlives a restart of the proxy. */
export async function answerMcp({
  store,
  run,
  request,
  onCall,
}: {
  store: Store;
  run: string;
  request: Request;
  onCall(): void;
}): Promise<Response> {
  if (request.method !== "POST") return new Response(null, { status: 405, headers: { allow: "POST" } });
  const sessions = () => {
    onCall();
    return store.sessionsOfRun(run);
  };
  const server = createMcpServer({ store, sessions });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request);
  } finally {
    await server.close();
  }
}
