import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { text } from "node:stream/consumers";
import { appendToLog } from "../../base/config/append-to-log.ts";
import { runPathIn } from "../../base/config/home.ts";
import { errorMessage, refuse } from "../../base/errors.ts";
import { asArray, asObject, asString, tryParse } from "../../base/json.ts";
import { pickAwsVariables } from "../../serve/aws/variables.ts";
import { type Announcement, askProxy, findRunningProxy } from "../../serve/proxy/announce.ts";
import { ensureService, renewInBackground } from "../service/ensure-service.ts";
import { findService } from "../service/find-service.ts";
import { readInstallation } from "../service/installation.ts";
import { isServiceUrl } from "../service/service-urls.ts";
import { reportNetwork } from "./report-network.ts";

// What agents run from their hooks and their status line: `hook.js VERB LEANTAIL_HOME [ARGUMENT]`. It runs on every turn,
// so it loads no library unless it must. Plain output of a hook can enter the model's context, so a hook prints only
// JSON that is meant for the screen.

const [verb = "", home = "", argument = ""] = process.argv.slice(2);
process.env.LEANTAIL_HOME = home;

async function startService(): Promise<Announcement | undefined> {
  const installation = readInstallation();
  if (!installation || !Object.keys(installation.agents).length) return undefined;
  // A service that starts does this itself.
  const running = await findService();
  if (running && verb !== "before-prompt") renewInBackground(installation);
  return running ?? ensureService(installation);
}

const startAndReport = async () => reportNetwork(await startService(), argument);

const sessionQuery = (input: string) =>
  `?session=${encodeURIComponent(asString(asObject(tryParse(input)).session_id))}`;

/** Starts the service, and tells it of this session's network and, on a cloud, of who the session is on AWS. */
async function prepareService(): Promise<void> {
  const service = await startService();
  const baseUrls = Object.values(process.env).filter((value) => isServiceUrl(value ?? ""));
  if (!service && baseUrls.length && !(await findService()))
    throw refuse('it is not installed, yet this agent points at it; restart the agent, or else run "leantail doctor"');
  const query = sessionQuery(process.stdin.isTTY ? "" : await text(process.stdin));
  await reportNetwork(service, argument, query);
  if (!service || !baseUrls.some((url) => url?.includes("/cloud/"))) return;
  const path = `/aws-variables${query}`;
  await askProxy(service, path, { method: "POST", body: pickAwsVariables(process.env) });
}

async function refuseConflict(agent: string): Promise<void> {
  const { findAgent } = await import("../index.ts");
  const conflict = findAgent(agent)?.recipe?.findConflict?.({ env: process.env, cwd: process.cwd(), home: homedir() });
  if (conflict) throw new Error(conflict);
}

/** Asks the proxy of the run that this agent is in, if any, and the service. */
async function askAboutSession(input: string, path: string, method?: string) {
  const { LEANTAIL_RUN: run } = process.env;
  const proxies = await Promise.all([run ? findRunningProxy(runPathIn(run)) : undefined, findService()]);
  return Promise.all(proxies.map((proxy) => proxy && askProxy(proxy, path + sessionQuery(input), { method })));
}

async function serveMcp({ withTools }: { withTools: boolean }): Promise<void> {
  const [{ serveInstalledMcp }] = await Promise.all([import("./installed-mcp.ts"), startAndReport()]);
  serveInstalledMcp({ withTools });
}

const VERBS: Record<string, () => Promise<unknown>> = {
  start: () => prepareService().catch((error) => console.log(JSON.stringify({ systemMessage: explain(error) }))),

  // Another program may hold the port, and must not be sent the user's key.
  "before-prompt": () =>
    Promise.all([prepareService(), argument && refuseConflict(argument)]).catch((error) => {
      if (!process.env.LEANTAIL_RUN) console.log(JSON.stringify({ decision: "block", reason: explain(error) }));
    }),

  async notices() {
    const answers = await askAboutSession(await text(process.stdin), "/signs/notices", "POST");
    const lines = answers.flatMap((answer) => asArray(answer?.lines));
    if (lines.length) console.log(JSON.stringify({ systemMessage: lines.join("\n") }));
  },

  async "status-line"() {
    const input = await text(process.stdin);
    const answers = await askAboutSession(input, "/signs/status");
    const ours = answers.map((answer) => asString(answer?.line)).find(Boolean) ?? "leantail is not running";
    // The argument is the user's own status line, which Claude Code would have given to a shell in the same way.
    const shell = process.platform === "win32" ? "bash" : true;
    const theirs = argument && spawnSync(argument, { shell, input, encoding: "utf8" }).stdout?.trimEnd();
    console.log([theirs, ours].filter(Boolean).join("\n"));
  },

  // Codex runs no hook until the user has trusted it, but it always starts its MCP servers. This one has no tools.
  "start-as-mcp": () => serveMcp({ withTools: false }),

  // Under `leantail run` the agent has that run's tools.
  "recall-mcp": () => serveMcp({ withTools: !process.env.LEANTAIL_RUN }),

  async renew() {
    const { renew } = await import("../install/renew.ts");
    for (const fault of await renew()) appendToLog("service")(fault);
  },

  async connect() {
    const [{ connectPlugin }] = await Promise.all([import("../install/connect-plugin.ts"), startAndReport()]);
    console.log(JSON.stringify(connectPlugin(argument)));
  },
};

const explain = (error: unknown) => `leantail: ${errorMessage(error)}`;

await VERBS[verb]?.().catch((error: unknown) => {
  console.error(explain(error));
  process.exitCode = 1;
});
