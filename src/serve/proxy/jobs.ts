import { settingsIn, withEverywhere } from "../../base/config/projects.ts";
import type { Config } from "../../base/config/schema.ts";
import { describeInBrief } from "../../engine/controls/describe-status.ts";
import { readSession } from "../../engine/controls/session-status.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Emit } from "../../engine/events/events.ts";
import { ReadingMemory } from "../../engine/memory.ts";
import { createNarrator } from "../../engine/narrative/narrator.ts";
import { runModelsTool, type ToolResult, type ToolUse, UNKNOWN_CALLER } from "../../engine/recall/tools.ts";
import { readStats } from "../../engine/stats/read-stats.ts";
import type { Stores } from "../../store/open-store.ts";
import { RELAY_JOBS, type RunJob, runHere } from "../relay/jobs/index.ts";
import type { BodyBuffers } from "./workers/body-buffers.ts";

interface ProxyEngine extends Engine {
  stores: Stores;
  memory: ReadingMemory;
}

/** All the work of a proxy that touches a history or the store. */
const PROXY_JOBS = {
  ...RELAY_JOBS,
  /** `caller` is the session that asks. Where it is null, the owner has wired the tools to the whole run. */
  async callToolInRun(
    engine: Engine,
    { run, caller, ...use }: ToolUse & { run: string; caller: string | null | undefined },
  ): Promise<ToolResult> {
    const sessionIds = (await engine.store.sessionsOfRun(run)).filter((id) => caller === null || id === caller);
    // A made-up run id opens nothing.
    if (!sessionIds.length) return { text: "No session is stored for this agent yet.", isError: true };
    return runModelsTool(engine, sessionIds, use);
  },
  callToolInSession: async (engine: Engine, { caller, ...use }: ToolUse & { caller?: string }): Promise<ToolResult> =>
    caller === undefined ? UNKNOWN_CALLER : runModelsTool(engine, [caller], use),
  statsForRun: async (engine: Pick<Engine, "store" | "config">, { run, since }: { run: string; since: number }) =>
    readStats(engine, { sessionId: await engine.store.sessionsOfRun(run), since }),
  async statusLine(
    { store, config }: Engine,
    { sessionId, watch, folder }: { sessionId: string; watch?: boolean; folder?: string },
  ) {
    const inForce = watch ? withEverywhere(config, { mode: "watch" }) : config;
    const session = await readSession({ store, config: inForce }, sessionId).catch(() => undefined);
    return describeInBrief(session?.status ?? { mode: settingsIn(inForce, folder).mode });
  },
  openStore: ({ stores }: ProxyEngine) => stores.open(),
  expire: ({ stores }: ProxyEngine, retention: Config["retention"]) => stores.expire(retention),
  async clearMemory({ stores, memory }: ProxyEngine) {
    stores.clearMemory();
    memory.clear();
  },
};

export type RunProxyJob = RunJob<typeof PROXY_JOBS>;

export interface Reports {
  log(message: string): void;
  /** For a fault that failed no request. The same message may come on every request. */
  warn(message: string): void;
  emit: Emit;
}

/** Where a proxy's jobs run. */
export interface JobRunner {
  /** Set where the jobs run on other threads. */
  bodyBuffers?: BodyBuffers;
  /** `bytes` is about how much history the jobs will have to read. */
  jobsFor(tenant: string, bytes: number): RunProxyJob;
  /** Drops all that is remembered of any session, after some have been forgotten. */
  clearMemory(): Promise<void>;
  close(): Promise<void>;
}

/** The jobs of routes that the proxy is handed, such as the dashboard's. */
export type MoreJobs = Record<string, (engine: Engine, input: never) => Promise<unknown>>;

/** Runs every job on this thread. The stores stay the caller's to close. */
export function createLocalRunner({
  stores,
  config,
  log,
  warn,
  emit,
  moreJobs,
  conventions,
}: Reports & Pick<Engine, "conventions"> & { stores: Stores; config(): Config; moreJobs?: MoreJobs }): JobRunner {
  const jobs = { ...moreJobs, ...PROXY_JOBS };
  const [narrator, memory] = [createNarrator({ log }), new ReadingMemory()];
  const jobsFor = (tenant?: string) =>
    runHere(jobs, {
      stores,
      store: stores.of(tenant),
      config: config(),
      warn,
      emit,
      narrator,
      memory,
      conventions,
      reader: memory.readerFor(tenant),
    });
  return { jobsFor, clearMemory: () => jobsFor()("clearMemory", undefined), close: async () => memory.clear() };
}
