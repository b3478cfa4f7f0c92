import type { CutReason } from "../../core/policy/timing.ts";
import type { Cost } from "./cost.ts";

/** Tokens that cuts took out of the view, each counted once. The largest come first. */
export interface Removed {
  tokens: number;
  /** By payload class. A summary also takes in `conversation`: words and calls. */
  byClass: Record<string, number>;
  byTool: Record<string, number>;
}

export interface CutMade {
  sessionId: string;
  /** The place of its call among the session's, from 1. */
  turn: number;
  at: number;
  kind: "evict" | "compact";
  reason: CutReason;
  tokensBefore: number;
  tokensAfter: number;
}

/** A part of the bill, and the number of calls that it fell on. */
export interface Amount extends Pick<Cost, "inputUnits" | "dollars"> {
  calls: number;
}

/** Estimates of where the bill went. A cache miss counts for what it cost over a hit. */
export interface Causes {
  /** The recall tools' definitions and what they fetched, in every prompt that held them. */
  tools: Amount;
  recallRounds: Amount;
  /** The reminders, in every prompt that held them. */
  reminders: Amount;
  /** Cache misses: after a cut, after a pause, and after the client changed its prompt or its model. */
  cuts: Amount;
  pauses: Amount;
  changes: Amount;
  /** Those of the pauses that keep-alive could have bridged for less. */
  shortPauses: Amount;
  /** The system prompt and the client's tools, and the replies. No cut touches either. */
  fixed: Amount;
  outputDollars: number;
  /** The largest history, in tokens, without the system prompt and the tools. */
  peakHistory: number;
  /** How many of the sessions had a cut. */
  sessionsCut: number;
}

/** What self-hosted servers had to read. It is in prompt tokens, as reading those is what takes their time. */
export interface ServerReads {
  calls: number;
  promptTokens: number;
  /** What they had in their cache. */
  notRead: number;
  /** What they would have had there too, but for a cut. It is an estimate. */
  readAgain: number;
  /** The calls on which the whole history was larger than the window. */
  pastWindow: number;
  /** The calls for which `notRead` is an estimate, as the server did not report it. */
  estimated: number;
}

export interface Saved {
  tokens: number;
  dollars: number;
  share: number;
}

export interface Stats {
  sessions: number;
  /** The views that were made. */
  calls: number;
  cuts: CutMade[];
  evicted: Removed;
  summarised: Removed;
  /** How far eviction put off the threshold: each session's most, added up. */
  compressionDelay: { tokens: number; turns: number };
  /** Calls to the recall tools, and the model calls that only followed up on them. */
  recalls: number;
  recallRounds: number;
  /** The reminders that were sent, each counted once. `causes` has what they cost. */
  reminders: { count: number; tokens: number };
  /** The usage that the provider reported, and how many replies it came from. Side requests count too. */
  billed: Cost & { replies: number };
  /** The pings of keep-alive. `billed` includes them, and no estimate does. */
  pings: Cost & { count: number };
  /** The share of prompt tokens that came from the cache. */
  cacheHitRate: number;
  /** The baseline: what the user would have paid without leantail, with the agent's own compactions. */
  directEstimate: Cost & { compactions: number };
  /** The saving against that. A loss is negative. `share` is of the dollars, or of the input units where no model has a price. */
  savedAgainstDirect: Saved;
  /** That share for each session that has a bill and was not only watched, their median, and how many are losses. */
  bySession: { shares: number[]; median: number; losing: number };
  /** A second figure: the same calls with the whole history, which an agent that compacts never sends. */
  untouchedEstimate: Cost;
  savedEstimate: Saved;
  /** The calls that went out uncut because the client rewrites its history, and no cut would have paid. */
  steppedAside: number;
  causes: Causes;
  selfHosted: ServerReads;
  /** Set for sessions that were played from a log. Their bills are for input, and leave out the output that the log reports. */
  played?: { factsNeeded: number; factsInView: number; outputDollars: number };
  /** The calls of watch mode, which went out as they came: what they were billed, and what leantail would have done. */
  watched: { calls: number; cuts: CutMade[]; billed: Cost; estimate: Cost; wouldSave: Saved };
  /** The models that the dollars leave out. */
  unpriced: string[];
  /** What the input of those models cost, in uncached tokens. */
  unpricedInput: { billed: number; direct: number; untouched: number };
  /** The models whose price is that of an earlier version. */
  estimatedPrices: string[];
}
