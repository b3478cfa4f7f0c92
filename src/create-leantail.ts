import type { SessionStatus } from "./controls/session-status.ts";
import { type Steering, steer } from "./controls/steer.ts";
import { assemble } from "./engine/assemble.ts";
import type { AssembleOptions, View } from "./engine/engine.ts";
import { observeUsage } from "./engine/observe.ts";
import { type LeantailOptions, openEngine } from "./engine/open-engine.ts";
import { codecFor, type Format, type ToolDefinitionFor, wireCodecFor } from "./formats/index.ts";
import { type Budgets, budgetsFor } from "./policy/budgets.ts";
import { checkString, checkWhole } from "./recall/check.ts";
import { type RecallOptions, type RecallPage, recall } from "./recall/recall.ts";
import { type SearchHit, type SearchOptions, search } from "./recall/search.ts";
import { type RunToolOptions, runTool, TOOLS, type ToolResult } from "./recall/tools.ts";
import { readStats, type StatsOptions } from "./stats/read-stats.ts";
import type { Stats } from "./stats/stats.ts";
import { withSubAgents } from "./store/with-sub-agents.ts";
import { asObject } from "./util/json.ts";

export interface CompressOptions<Request> extends AssembleOptions<Request> {
  /** Material that matches this has the first claim on the summary. */
  focus?: string;
}

export interface PinOptions {
  sessionId: string;
  /** The path of a file that the agent has read or written, a handle, or else a note. */
  what: string;
}

export interface Leantail {
  /** Stores the request's messages, and returns the view to send in its place. */
  assemble<Request extends object>(options: AssembleOptions<Request>): Promise<View<Request>>;
  /** A view that is compacted now. Later calls inherit it. */
  compress<Request extends object>(options: CompressOptions<Request>): Promise<View<Request>>;
  /** Records the usage that the provider reported for a view, and calibrates later sizes by it. It takes the whole reply too. */
  observe(view: View<object>, reply: { usage?: object | null; usageMetadata?: object }): Promise<void>;
  /** The best matches first. */
  search(options: SearchOptions): Promise<SearchHit[]>;
  /** One page of an exact original. */
  recall(options: RecallOptions): Promise<RecallPage>;
  budgets(model: string): Budgets;
  /** `session_search` and `session_recall`, for the caller to offer from a conversation's first request on. */
  tools<F extends Format>(format: F): ToolDefinitionFor<F>[];
  /** Answers the model's call to one of those tools. */
  runTool(options: RunToolOptions): Promise<ToolResult>;
  /** What was cut and what was billed, beside an estimate of the untouched bill. The bill needs `observe`. */
  stats(options?: StatsOptions): Promise<Stats>;
  /** A session's mode, size, saving and pins. The four calls below give the same, and act from the next `assemble` on. */
  status(options: { sessionId: string }): Promise<SessionStatus>;
  /** Restores the session's originals, and stops cutting it. It rejects if they would not fit the window. */
  off(options: { sessionId: string }): Promise<SessionStatus>;
  on(options: { sessionId: string }): Promise<SessionStatus>;
  /** Keeps a text whole in every view. It rejects if the pins would pass their budget. */
  pin(options: PinOptions): Promise<SessionStatus>;
  unpin(options: PinOptions): Promise<SessionStatus>;
  /** Deletes a session's text, except what another session holds. */
  forget(options: { sessionId: string }): Promise<void>;
  close(): Promise<void>;
}

/**
 * @example
 * const lean = await createLeantail({ store: "agent.db" });
 * const view = await lean.assemble({ format: "anthropic", request });
 * const reply = await client.messages.create(view.request);
 * await lean.observe(view, { usage: reply.usage });
 */
export async function createLeantail(options: LeantailOptions = {}): Promise<Leantail> {
  const engine = await openEngine(options);
  const { store, config } = engine;
  async function viewFor<Request>(given: AssembleOptions<Request>, kind: "main" | "compress", focus?: string) {
    const { format, request, sessionId, now } = given;
    return (await assemble(engine, { format, request, sessionId, now, kind, focus, wayIn: "library" })).view;
  }
  const control =
    (name: Steering["name"]) =>
    async ({ sessionId, what = "" }: { sessionId: string; what?: string }) => {
      checkString("sessionId", sessionId);
      checkString("what", what);
      return steer(engine, { sessionId, name, what });
    };
  return {
    assemble: (given) => viewFor(given, "main"),
    async compress(given) {
      checkString("focus", given.focus ?? "");
      return viewFor(given, "compress", given.focus ?? undefined);
    },
    async observe(view, reply) {
      const given = asObject(reply);
      const [codec, usage] = [codecFor(view.format), asObject(given.usage ?? given.usageMetadata)];
      return observeUsage(engine, { view, usage: codec.readUsage(usage), isSum: codec.sumsRounds?.(usage) });
    },
    search: (given) => search(store, given),
    recall: (given) => recall(store, given),
    budgets(model) {
      checkString("model", model);
      return budgetsFor(model, config);
    },
    tools: (format) => structuredClone(TOOLS).map(wireCodecFor(format).defineTool),
    runTool: (given) => runTool(store, given),
    async stats(given = {}) {
      for (const id of [given.sessionId ?? []].flat()) checkString("sessionId", id);
      if (given.since !== undefined) checkWhole("since", given.since, 0);
      return readStats(engine, given);
    },
    status: control("status"),
    off: control("off"),
    on: control("on"),
    pin: control("pin"),
    unpin: control("unpin"),
    async forget({ sessionId }) {
      checkString("sessionId", sessionId);
      await store.forget(await withSubAgents(store, [sessionId])).finally(engine.clearMemory);
    },
    close: engine.close,
  };
}
