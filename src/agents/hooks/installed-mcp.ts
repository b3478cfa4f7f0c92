import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { followConfigFile } from "../../base/config/config-file.ts";
import { defaultConfigPath } from "../../base/config/home.ts";
import { type ToolResult, toolsUnder } from "../../engine/recall/tools.ts";
import { type CallTool, createMcpServer } from "../../serve/mcp/create-server.ts";
import { ensureService } from "../service/ensure-service.ts";
import { readInstallation } from "../service/installation.ts";

/** Only the service knows which conversation has asked. */
const askService: CallTool = async (call) => {
  const installation = readInstallation();
  if (!installation) return { text: "leantail is no longer installed.", isError: true };
  const { url, ownerToken } = await ensureService(installation);
  const headers = { "x-leantail-token": ownerToken };
  const reply = await fetch(`${url}/recall`, { method: "POST", headers, body: JSON.stringify(call) });
  return reply.ok ? ((await reply.json()) as ToolResult) : { text: await reply.text(), isError: true };
};

/** The MCP server that `leantail install` registers with an agent. */
export function serveInstalledMcp({ withTools }: { withTools: boolean }): void {
  // The service reports a bad settings file. An agent may start this server in any folder, so that tells nothing.
  const config = followConfigFile(defaultConfigPath(), () => {}, { orDefaults: true });
  serveStdio(() => createMcpServer(withTools ? toolsUnder(config()) : [], askService));
}
