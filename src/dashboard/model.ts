import type { Entry } from "../policy/entry.ts";
import type { Savings } from "../stats/savings.ts";
import type { Stats } from "../stats/tally.ts";

// What the pages are given. The dashboard fetches it, and a report carries it.

export interface Card extends Savings {
  id: string;
  title: string;
  model: string;
  /** The agent of a replayed log. */
  agent?: string;
  at: number;
  /** It changes whenever the session does. */
  revision: number;
  compressPending?: boolean;
}

export interface Overview {
  notice?: string;
  total: Savings;
  /** The latest first, or in a report the dearest. */
  sessions: Card[];
}

export interface Point extends Pick<Entry, "whole" | "sent" | "threshold"> {
  at: number;
}

export interface Detail extends Pick<Stats, "cuts" | "evicted" | "summarised" | "compressionDelay"> {
  /** One for each turn. */
  points: Point[];
}

export interface Report {
  overview: Overview;
  details: Record<string, Detail>;
}

/** One original of a message, and what stood for it in the view. */
export interface Piece {
  label: string;
  handle: string;
  tokens: number;
  /** Its start, where `clipped`. */
  text: string;
  clipped: boolean;
  /** Set where it was evicted. An argument is dropped from its call, and this goes with the call's result. */
  placeholder?: string;
  isArgument: boolean;
}

export interface Row {
  /** 0 for the system prompt. */
  number: number;
  role: string;
  summarised: boolean;
  thinking?: "sent" | "removed";
  pieces: Piece[];
}

export type Shown = "sent" | "edited" | "summarised";

export interface Turn {
  summary?: string;
  /** How many messages each choice has. */
  counts: Record<Shown, number>;
  page: number;
  pages: number;
  rows: Row[];
}
