import { readClaudeVersion } from "./model-terms.ts";

// An agent compacts by itself once a reply reports a prompt of some size, and so throws the lean view away.

/** What the user's own settings for an agent say about that. Sizes are in tokens. */
export interface AgentSettings {
  /** The window that the agent assumes. */
  window?: number;
  /** The share of that window at which it compacts, or the size itself. */
  share?: number;
  tokens?: number;
  /** The size for each model, by its name. */
  byModel?: Record<string, number>;
  /** The real window of each model, where the agent has been told of a larger one. */
  windows?: Record<string, number>;
}

/** The program that sent a request. */
export interface Client {
  /** The command that starts it. Unset where it is not known. */
  agent?: string;
  /** The request asks for the provider's longer window. */
  longContext?: boolean;
  settings?: AgentSettings;
  /** Where it was started. */
  folder?: string;
  /** Set where this request is the agent's own compaction. It is `automatic` only if the agent says so. */
  compaction?: "automatic" | "other";
}

/** Claude Code 2.1 compacts at 163K in a window of 200K, and at 352K in one of 400K. */
function claudeCode(model: string, { longContext, settings = {} }: Client): number {
  const version = readClaudeVersion(model);
  const longest = longContext || version === undefined || version >= 4.7 ? 1_000_000 : 200_000;
  const usual = version !== undefined && version >= 4.7 ? 400_000 : longest;
  const window = Math.min(settings.window ?? usual, longest);
  return Math.min(window - 37_000, window * Math.min(0.88, settings.share ?? 1));
}

/** Codex gives its models a window of 272K, and compacts at nine tenths of it at the latest. */
const codex = (_: string, { settings = {} }: Client): number =>
  Math.min((settings.window ?? 272_000) * 0.9, settings.tokens ?? Infinity);

const POINTS = new Map([
  ["claude", claudeCode],
  ["codex", codex],
]);

/** The size of prompt at which this client is expected to compact by itself. Undefined where that is not known. */
export function expectCompactionAt(model: string, client: Client): number | undefined {
  const [, own] = Object.entries(client.settings?.byModel ?? {}).find(([name]) => name === model) ?? [];
  const point = own ?? POINTS.get(client.agent ?? "")?.(model, client);
  return point !== undefined && point > 0 ? Math.round(point) : undefined;
}
