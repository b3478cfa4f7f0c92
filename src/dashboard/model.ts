import type { ViewFigures } from "../core/policy/view-figures.ts";
import type { JudgedHit } from "../engine/recall/search-for-people.ts";
import type { ExplainedSettings } from "../engine/stats/explain-saving.ts";
import type { Savings } from "../engine/stats/savings.ts";
import type { CutMade, Stats } from "../engine/stats/stats.ts";
import type { Standing } from "./follow/find-form.ts";

// The data that the pages show. The live dashboard fetches it from the server, and an HTML report has it embedded.

export interface SessionHeading {
  id: string;
  title: string;
  model: string;
  agent?: string;
  /** The folder that its agent worked in. */
  project?: string;
  at: number;
  /** A number that changes whenever the session does, so that a page knows when to reload. */
  revision: number;
  compressPending?: boolean;
}

export interface Listed {
  heading: SessionHeading;
  stats: Stats;
}

export interface Card extends SessionHeading, Savings {
  /** It can be compressed, as a client may send its next request. */
  isLive: boolean;
}

export interface ListQuery {
  /** Only this session. */
  session?: string;
  agent?: string;
  project?: string;
  /** A column, highest first. With `-` in front, lowest first. */
  sort?: string;
  /** From 1. Without it, every session is listed. */
  page?: number;
}

/** The sessions that a query selects. Its figures are for all of them, on whatever page. */
export interface Overview {
  notice?: string;
  total: Savings;
  why: string[];
  sessions: Card[];
  count: number;
  page: number;
  pages: number;
  /** It changes whenever one of these sessions does. */
  version: string;
  /** What there is to filter by. */
  agents: string[];
  projects: string[];
}

export interface Point extends Pick<ViewFigures, "whole" | "sent" | "threshold"> {
  at: number;
}

export interface Detail extends Pick<Stats, "cuts" | "evicted" | "summarised" | "compressionDelay"> {
  /** One for each turn. */
  points: Point[];
}

export interface Report {
  notice: string;
  settings: ExplainedSettings;
  sessions: Listed[];
  details: Record<string, Detail>;
}

export interface Hit extends JudgedHit {
  /** That of its session. */
  title: string;
}

/** One original of a message, and what stood for it in the view. */
export interface Piece extends Standing {
  label: string;
  handle: string;
  tokens: number;
  /** The original's text, or only the start of it if `clipped` is true. For media, a description. */
  text: string;
  clipped: boolean;
  /** Set if the original was evicted. An argument is dropped from its call, and its placeholder is added to the result. */
  placeholder?: string;
  isArgument: boolean;
  isMedia: boolean;
  /** Where this turn's cut changed it, the form that it had before. */
  was?: Standing;
}

export interface Row {
  /** 0 for the system prompt and the tools. */
  number: number;
  role: string;
  summarised: boolean;
  thinking?: "sent" | "removed";
  /** This turn's cut changed it. */
  changed: boolean;
  /** In the whole history, and in the view. */
  tokens: number;
  tokensSent: number;
  pieces: Piece[];
}

export const SHOWN = ["sent", "all", "changed", "edited", "summarised"] as const;
export type Shown = (typeof SHOWN)[number];

export interface Turn {
  at: number;
  summary?: string;
  /** The model saw the whole history, and this is the view that it would have got. */
  watched?: boolean;
  /** This is the history as it now stands, which no call has carried. */
  unsent?: boolean;
  cut?: Pick<CutMade, "kind" | "reason">;
  /** `sent` is the summary's tokens and those of all the rows in the view. */
  tokens: { whole: number; sent: number; fixed: number; summary: number };
  /** The number of messages under each of the page's filters. */
  counts: Record<Shown, number>;
  shown: Shown;
  page: number;
  pages: number;
  rows: Row[];
}
