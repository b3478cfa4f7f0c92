import type { ModelProfile } from "../../base/config/models.ts";
import type { Cost } from "../../engine/stats/cost.ts";

/** Tokens or dollars, by the name of a part. */
export type Amounts = Map<string, number>;

export const addTo = (amounts: Amounts, name: string, more: number): Amounts =>
  amounts.set(name, (amounts.get(name) ?? 0) + more);

export type MissCause = "pause" | "model_switch" | "cut" | "agent_compaction" | "other_miss";

/** One call that was paid for. */
export interface PaidCall {
  /** Only a turn is a part of the conversation. */
  kind: "turn" | "side" | "ping" | "agent_compaction";
  at: number;
  /** With the cache that the call asked for. */
  model: ModelProfile;
  cost: Cost;
  /** The dollars for one uncached input token. */
  price: number;
  outputTokens: number;
  outputDollars: number;
  /** What its prompt held. */
  held: Amounts;
  /** The tokens that the turn before had sent too, and that the cache did not serve. */
  miss?: { cause: MissCause; tokens: number; idleMs: number; isSamePrompt: boolean };
  isWatched?: boolean;
}

/** What one session paid, whether a log or the store tells it. */
export interface Spending {
  /** The command that starts its agent. */
  agent?: string;
  isSubAgent: boolean;
  calls: PaidCall[];
  /** Each MCP server whose tools were defined or called. */
  servers: Map<string, { calls: number }>;
  /** The dollars that it would have saved had leantail cut it, and the same under each length of keep-alive. */
  withCuts: number;
  withPings?: { minutes: number; dollars: number }[];
  unpriced: string[];
  /** Its log has no usage. */
  isModelled?: boolean;
}

export const SERVER_PART = "mcp:";

/** What a token cost that the cache did not serve, in uncached input tokens. It is more than 1 where it was written to it. */
export function priceOfMiss({ cost, model }: Pick<PaidCall, "cost" | "model">): number {
  const missed = cost.promptTokens - cost.cacheReadTokens;
  return missed > 0 ? (cost.inputUnits - cost.cacheReadTokens * model.cacheRead) / missed : model.cacheRead;
}

/** What a call's miss cost beyond a hit, in dollars. */
export const surcharge = (call: PaidCall): number =>
  (call.miss?.tokens ?? 0) * (priceOfMiss(call) - call.model.cacheRead) * call.price;
