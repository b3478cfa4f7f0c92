import { once } from "node:events";
import { type Command, Option } from "commander";
import { CONVENTIONS } from "../../agents/traits.ts";
import { followConfigFile } from "../../base/config/config-file.ts";
import { defaultConfigPath } from "../../base/config/home.ts";
import { refuse } from "../../base/errors.ts";
import { wiredReach } from "../../engine/reach/reach.ts";
import { runTool, TOOLS, toolsUnder } from "../../engine/recall/tools.ts";
import { resolveLatest } from "../find-session.ts";
import { storeOption, tenantOption, text } from "../options.ts";
import { warn } from "../output.ts";
import { withStore } from "../with-engine.ts";

export function addMcp(program: Command): void {
  program
    .command("mcp")
    .description("serve the recall tools over stdio")
    .addOption(
      new Option("--session <id>", "search this session and its sub-agents alone").argParser(text).conflicts("all"),
    )
    .option("--all", "search every stored session")
    .addOption(storeOption())
    .addOption(tenantOption())
    .action(async ({ session, all, ...where }) => {
      if (!session && !all) throw refuse("mcp needs --session ID, or --all to let a model search every session");
      const { createMcpServer } = await import("../../serve/mcp/create-server.ts");
      const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
      await withStore({ ...where, creates: true }, async (store) => {
        const sessionId = session === "latest" ? resolveLatest(await store.sessions(), session) : session;
        const config = followConfigFile(defaultConfigPath(), warn, { orDefaults: true });
        const findAsker = async () =>
          sessionId ? (await store.readFamily([sessionId])).find(({ id }) => id === sessionId) : undefined;
        const findReach = async () => ({
          ...wiredReach(sessionId && (await store.withSubAgents([sessionId]))),
          asker: await findAsker(),
        });
        const tools = sessionId ? toolsUnder(config(), { folder: (await findAsker())?.folder }) : TOOLS;
        serveStdio(() =>
          createMcpServer(tools, (use) =>
            runTool({ store, config: config(), conventions: CONVENTIONS }, findReach, use),
          ),
        );
        // The client ends this by closing stdin, and calls in flight are answered first.
        await once(process, "beforeExit");
      });
    });
}
