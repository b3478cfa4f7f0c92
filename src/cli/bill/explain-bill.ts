import { groupBy, largest, sum } from "../../base/lists.ts";
import { plural } from "../../base/text.ts";
import type { Layer } from "../../core/policy/view-figures.ts";
import { type Advice, advise, type Situation } from "./advise.ts";
import { type MissCause, SERVER_PART, type Spending } from "./spending.ts";
import { splitBill, totalOf } from "./split-bill.ts";

/** No agent's replies are shorter than this on average. */
const LEAST_OUTPUT_TOKENS = 15;

const LABELS = {
  fixed: "system prompt and tool definitions",
  system: "system prompt",
  tools: "tool definitions, other than MCP servers'",
  instructions: "instruction files and skills",
  conversation: "the conversation: words, calls and thinking",
  summary: "summaries, and what else a compaction kept",
  reminders: "leantail's reminders",
  file_read: "results: files read",
  terminal: "results: terminal output",
  test_log: "results: test and build logs",
  mcp: "results: MCP tools",
  media: "images and documents",
  other: "results: searches and other tools",
  tool_args: "files and patches that the agent wrote",
  pause: "cold caches after pauses",
  model_switch: "cold caches after model switches",
  cut: "caching again after leantail's cuts",
  other_miss: "other cache misses: a changed prompt, or the provider",
  agent_compaction: "the agent's own compactions",
  side: "side requests, such as titles",
  ping: "keep-alive pings",
  sub_agents: "sub-agents",
  output: "output, with thinking",
} satisfies Record<Layer | MissCause, string> & Record<string, string>;

export interface Part {
  part: string;
  label: string;
  dollars: number;
}

/** What `leantail bill --json` prints. */
export interface ExplainedBill {
  source: "logs" | "store";
  sessions: number;
  calls: number;
  dollars: number;
  /** The dearest first. They add up to `dollars`. */
  parts: Part[];
  /** `tokens` is the most that a server's definitions took in one prompt. */
  servers: { server: string; tokens: number; calls: number }[];
  advice: Advice[];
  /** What the figures do not show. */
  notes: string[];
}

function listServers(all: Spending[]): ExplainedBill["servers"] {
  const calls = all.flatMap((one) => one.calls);
  return Array.from(
    groupBy(
      all.flatMap(({ servers }) => [...servers]),
      ([server]) => server,
    ),
    ([server, uses]) => ({
      server,
      tokens: Math.round(largest(calls, ({ held }) => held.get(SERVER_PART + server) ?? 0)),
      calls: sum(uses, ([, use]) => use.calls),
    }),
  );
}

function listNotes(all: Spending[], fromLogs: boolean): string[] {
  const unpriced = [...new Set(all.flatMap((one) => one.unpriced))].map((model) => model || "calls that name no model");
  const modelled = all.filter(({ isModelled }) => isModelled).length;
  const stubbed = all.filter(({ isModelled, calls }) => {
    const outputTokens = sum(calls, (call) => call.outputTokens);
    return !isModelled && outputTokens < LEAST_OUTPUT_TOKENS * calls.length;
  }).length;
  const ofLogs = [
    "A log does not show the tool definitions, so MCP servers cannot be told apart, nor instruction files that the agent does not log. Sessions that go through leantail show both, also in watch mode.",
    "Nor does it show side requests, or whether leantail was in front already. A sub-agent counts only if its own log is read.",
  ];
  return [
    "The dollars are at list prices, which a subscription does not pay. The split within a prompt is an estimate.",
    ...(fromLogs ? ofLogs : ["Instruction files that an agent puts in its system prompt count as that."]),
    ...(modelled
      ? [
          `The input of ${plural(modelled, "session")} is modelled and its output left out, as the log has no full usage.`,
        ]
      : []),
    ...(fromLogs && stubbed
      ? [
          `The output of ${plural(stubbed, "session")} was logged before the replies ended, so it cost more than is shown.`,
        ]
      : []),
    ...(unpriced.length
      ? [
          `No price is known for ${unpriced.join(", ")}, so that is left out. Set models.NAME.input_price and output_price.`,
        ]
      : []),
  ];
}

export function explainBill(all: Spending[], options: Situation): ExplainedBill {
  const servers = listServers(all);
  const turns = all.map(({ calls }) => calls.filter(({ kind }) => kind === "turn").length);
  const label = (part: string) => {
    const { server, calls = 0 } = servers.find((one) => SERVER_PART + one.server === part) ?? {};
    if (!server) return LABELS[part as keyof typeof LABELS];
    return `tool definitions of ${server} (${calls ? plural(calls, "call") : "never called"})`;
  };
  const parts = Array.from(splitBill(all), ([part, dollars]) => ({ part, label: label(part), dollars }));
  return {
    source: options.fromLogs ? "logs" : "store",
    sessions: turns.filter(Boolean).length,
    calls: sum(turns, (count) => count),
    dollars: sum(all, totalOf),
    parts: parts.filter(({ dollars }) => dollars).sort((a, b) => b.dollars - a.dollars),
    servers,
    advice: advise(all, options),
    notes: listNotes(all, options.fromLogs),
  };
}
