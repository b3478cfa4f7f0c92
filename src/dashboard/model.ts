import type { ViewFigures } from "../policy/view-figures.ts";
import type { Savings } from "../stats/savings.ts";
import type { Stats } from "../stats/tally.ts";

// The data that the pages show. The live dashboard fetches it from the server, and an HTML report has it embedded.

export interface Card extends Savings {
  id: string;
  title: string;
  model: string;
  /** For a replayed log, the agent that wrote it. */
  agent?: string;
  at: number;
  /** A number that changes whenever the session does, so that a page knows when to reload. */
  revision: number;
  compressPending?: boolean;
}

export interface Overview {
  notice?: string;
  total: Savings;
  /** The latest first. In a report, the most expensive first. */
  sessions: Card[];
}

export interface Point extends Pick<ViewFigures, "whole" | "sent" | "threshold"> {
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
  /** The original's text, or only the start of it if `clipped` is true. */
  text: string;
  clipped: boolean;
  /**
   * Set if the original was evicted. An evicted argument is dropped from its call, and its placeholder is added to the
   * call's result.
   */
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
  /** The model saw the whole history, and this is the view that it would have got. */
  watched?: boolean;
  /** The number of messages under each of the page's filters. */
  counts: Record<Shown, number>;
  page: number;
  pages: number;
  rows: Row[];
}
