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

/** How an agent works out the size at which it compacts. */
export interface CompactionRule {
  /**
   * The window that it assumes, and the most that its settings can make of it. The first that fits counts: `fromClaude`
   * fits that version of Claude and later ones, and `longContext` a request that asks for the longer window.
   */
  windows: { fromClaude?: number; longContext?: true; usual: number; most?: number }[];
  /** It compacts at this share of the window, or sooner if that would leave less than `reserve`. */
  share: number;
  reserve?: number;
}

/** The program that sent a request. */
export interface Client {
  /** The command that starts it. Unset where it is not known. */
  agent?: string;
  /** The request asks for the provider's longer window. */
  longContext?: boolean;
  compacts?: CompactionRule;
  settings?: AgentSettings;
  /** Where it was started. */
  folder?: string;
  /** Set where this request is the agent's own compaction. It is `automatic` only if the agent says so. */
  compaction?: "automatic" | "other";
}

function applyRule(model: string, { compacts, longContext, settings = {} }: Client): number | undefined {
  const version = readClaudeVersion(model) ?? -1;
  const found = compacts?.windows.find((one) => version >= (one.fromClaude ?? -1) && (longContext || !one.longContext));
  if (!compacts || !found) return undefined;
  const window = Math.min(settings.window ?? found.usual, found.most ?? Infinity);
  const share = Math.min(compacts.share, settings.share ?? 1);
  return Math.min(window - (compacts.reserve ?? 0), window * share, settings.tokens ?? Infinity);
}

/** The size of prompt at which this client is expected to compact by itself. Undefined where that is not known. */
export function expectCompactionAt(model: string, client: Client): number | undefined {
  const [, own] = Object.entries(client.settings?.byModel ?? {}).find(([name]) => name === model) ?? [];
  const point = own ?? applyRule(model, client);
  return point !== undefined && point > 0 ? Math.round(point) : undefined;
}
