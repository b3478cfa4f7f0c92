import { once } from "node:events";
import type { Server } from "node:net";
import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import manifest from "../../../package.json" with { type: "json" };
import { appendToLog } from "../../base/config/append-to-log.ts";
import { followConfigFile } from "../../base/config/config-file.ts";
import { defaultConfigPath, defaultStore, runningServicePath } from "../../base/config/home.ts";
import { errorMessage } from "../../base/errors.ts";
import { pickNetworkVariables } from "../../base/network/network.ts";
import { pickAwsVariables } from "../../serve/aws/variables.ts";
import { isSecret } from "../../serve/proxy/access.ts";
import { announce, readAnnouncement } from "../../serve/proxy/announce.ts";
import { handOver } from "../../serve/proxy/hand-over.ts";
import type { RunningProxy } from "../../serve/proxy/listen.ts";
import type { ProxyOptions } from "../../serve/proxy/options.ts";
import type { Route } from "../../serve/relay/route.ts";
import type { Plan } from "../agent.ts";
import { hookArguments } from "../hooks/hook-command.ts";
import { findAgent, needsService } from "../index.ts";
import { startProxy } from "../start-proxy.ts";
import { followAwsSessions, type SessionVariables } from "./aws-sessions.ts";
import { chooseNode, renewInBackground } from "./ensure-service.ts";
import { answerChallenge } from "./find-service.ts";
import { followNetworks, type ReportedNetworks } from "./follow-networks.ts";
import {
  agentOf,
  type Installation,
  identifyBuild,
  LIVE_MS,
  readInstallation,
  serviceProgram,
} from "./installation.ts";
import { readOwnUrl } from "./read-own-url.ts";
import { restartOnCrash } from "./restart-on-crash.ts";
import { issueOwnerToken, issuePass, openUpstream } from "./service-urls.ts";

// The service: the proxy of the agents that `leantail install` has connected. Their hooks start it when it is needed.

const CHECK_MS = 1000;
const SETTINGS_MS = 10_000;
const log = appendToLog("service");

type Inherited = Pick<ProxyOptions, "listener" | "lastCallAt"> & {
  awsSessions?: SessionVariables;
  networks?: ReportedNetworks;
};
type AgentSetup = Partial<Plan>;

async function serve(first: Installation, { awsSessions, networks: reported, ...inherited }: Inherited): Promise<void> {
  let installation = first;
  const build = identifyBuild(installation);
  const setups = new LRUCache<string, AgentSetup>({
    max: 10,
    ttl: SETTINGS_MS,
    memoMethod: (id) => readAgentSetup(installation, id),
  });
  const agentOnAws = followAwsSessions({
    key: installation.secret,
    inherited: awsSessions,
    otherwise: (id) => (installation.agents[id] ? setups.memo(id).awsVariables : undefined),
  });
  const networks = followNetworks({ inherited: reported, fromSettings: (id) => setups.memo(id).network });
  // An agent that is still open goes on after an uninstall.
  const everInstalled = new Set(Object.keys(first.agents));
  function wasInstalled(id: string): boolean {
    if (!everInstalled.has(id) && readInstallation()?.agents[id]) everInstalled.add(id);
    return everInstalled.has(id);
  }
  const wasHandedOut = ({ pass }: { pass?: string }) => isSecret(pass, issuePass(installation.secret));
  // A base URL that an install has fixed hides any other, and an open agent keeps it when its settings no longer do.
  const callsDirectly = ({ agent = "", pass }: Route) =>
    wasHandedOut({ pass }) && !findAgent(agent)?.recipe?.fixesBaseUrl ? setups.memo(agent).callsDirectly : undefined;
  const about = () => ({
    url: proxy.url,
    instance: proxy.instance,
    pid: process.pid,
    version: manifest.version,
    build,
  });
  const proxy: RunningProxy = await startProxy({
    ...inherited,
    port: installation.port,
    store: installation.store ?? defaultStore(),
    ownerTokenOf: (instance) => issueOwnerToken(first.secret, instance),
    answerChallenge: (challenge) => answerChallenge(first.secret, challenge, about()),
    // An agent has no other way to its provider, so a fault in the settings must not keep the service from starting.
    config: followConfigFile(defaultConfigPath(), log, { orDefaults: true }),
    log,
    via: { get: (name) => openUpstream(installation.secret, name) },
    readOwnUrl: (route, headers) => readOwnUrl({ ...installation, wasInstalled }, route, headers),
    describeAgent: ({ agent }) =>
      agent ? { agent: agentOf(agent), settings: setups.memo(agent).settings } : undefined,
    wasHandedOut,
    callsDirectly,
    agentOnAws,
    networks,
  });
  const { url, instance, ownerToken, server } = proxy;
  const announceSelf = (onFault: typeof log) => announce({ ...about(), ownerToken }, onFault, runningServicePath());
  const isAnnounced = () => readAnnouncement(runningServicePath())?.instance === instance;
  const withdraw = announceSelf(log);
  const callOff = restartOnCrash(hookArguments("start"));
  process.send?.("listening");
  log(`leantail ${manifest.version} is listening on ${url}`);
  proxy.runJob("openStore", undefined).catch((error: unknown) => log(errorMessage(error)));
  renewInBackground(installation);

  const signalled = Promise.race([once(process, "SIGTERM"), once(process, "SIGINT")]);
  let [seen, failed] = [build, build];
  while (!(await Promise.race([signalled, sleep(CHECK_MS)]))) {
    try {
      const latest = readInstallation();
      if (!latest || latest.port !== first.port || latest.secret !== first.secret) break;
      installation = latest;
      for (const id of Object.keys(latest.agents)) everInstalled.add(id);
      if (!Object.keys(latest.agents).some(needsService) && Date.now() - proxy.lastCallAt() > LIVE_MS) break;
      // The disk was full, or the home has been deleted, with the record in it.
      if (!isAnnounced()) {
        announceSelf(() => {});
        if (isAnnounced()) renewInBackground(latest);
      }
      // An upgrade writes many files, so the new ones must have stood still for one check.
      const [before, now] = [seen, identifyBuild(latest)];
      seen = now;
      if (!now || now !== before || now === build || now === failed) continue;
      failed = now;
      await handOver({
        program: serviceProgram(latest),
        node: chooseNode(latest),
        server,
        setup: { lastCallAt: proxy.lastCallAt(), awsSessions: agentOnAws.list(), networks: networks.list() },
      });
      break;
    } catch (error) {
      log(`this version goes on: ${errorMessage(error)}`);
    }
  }
  callOff();
  withdraw();
  log("stopping once the running replies end");
  await proxy.close();
}

function readAgentSetup({ agents }: Installation, id: string): AgentSetup {
  try {
    const { LEANTAIL_SYSTEM_ROOT } = process.env;
    const env = {
      LEANTAIL_SYSTEM_ROOT,
      ...pickAwsVariables(process.env),
      ...pickNetworkVariables(process.env),
      ...agents[id]?.env,
    };
    const plan = findAgent(id)?.plan?.({ args: [], env, cwd: homedir(), home: homedir() });
    const windows = { ...agents[id]?.windows, ...plan?.settings?.windows };
    return { ...plan, settings: { ...plan?.settings, windows } };
  } catch {
    // The agent itself reports a settings file that cannot be read.
    return {};
  }
}

async function start(inherited: Inherited = {}): Promise<void> {
  try {
    const installation = readInstallation();
    if (installation) await serve(installation, inherited);
  } catch (error) {
    log(errorMessage(error));
    process.exit(1);
  }
}

// After an upgrade, the service that is running starts this one, and passes its socket on.
if (process.send) {
  process.once("message", (setup: Inherited, listener: Server) => start({ ...setup, listener }));
  process.send("ready");
} else await start();
