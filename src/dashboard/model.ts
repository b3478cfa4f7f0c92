import type { JudgedHit } from "../engine/recall/search-for-people.ts";
import type { ExplainedSettings } from "../engine/stats/explain-saving.ts";
import type { Savings } from "../engine/stats/savings.ts";
import type { Stats } from "../engine/stats/stats.ts";
import type { buildDetail } from "./detail.ts";
import type { Standing } from "./follow/find-form.ts";
import type { selectSessions } from "./select-sessions.ts";
import type { readTurn } from "./turn.ts";

// The data that the pages show. The live dashboard fetches it from the server, and an HTML report has it embedded.

export interface SessionHeading {
  id: string;
  title: string;
  model: string;
  agent?: string;
  /** The folder that its agent worked in. */
  project?: string;
  /** The session whose hand-over it began with. That has no title once it is forgotten. */
  cameFrom?: { id: string; title?: string };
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

export type Overview = ReturnType<typeof selectSessions> & { notice?: string };
export type Detail = ReturnType<typeof buildDetail>;
export type ListedCut = Detail["cuts"][number];
export type Turn = Awaited<ReturnType<typeof readTurn>>;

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
  /** The original's text, from `offset` on, and without its end if `clipped` is true. For media, a description. */
  text: string;
  offset: number;
  clipped: boolean;
  isArgument: boolean;
  isMedia: boolean;
  /** Where this turn's cut changed it, the form that it had before. */
  was?: Standing;
}

/** A reminder that followed a message. A source has a `message` where this turn's history holds it. */
export interface ShownReminder {
  text: string;
  tokens: number;
  sources: { handle: string; label: string; message?: number }[];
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
  reminders?: ShownReminder[];
}

export const SHOWN = ["sent", "all", "changed", "edited", "summarised"] as const;
export type Shown = (typeof SHOWN)[number];
