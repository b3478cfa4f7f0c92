import type { Budgets } from "../../core/policy/budgets.ts";
import type { Format, ToolDefinitionFor } from "../../formats/index.ts";
import type { ListedSession } from "../../store/list-session.ts";
import type { SessionStatus } from "../controls/session-status.ts";
import type { AssembleOptions, View } from "../engine.ts";
import type { Forgotten } from "../reach/forget.ts";
import type { RecallOptions, RecallPage } from "../recall/recall.ts";
import type { SearchHit, SearchOptions } from "../recall/search.ts";
import type { ToolResult, ToolUse } from "../recall/tools.ts";
import type { StatsOptions } from "../stats/read-stats.ts";
import type { Stats } from "../stats/stats.ts";

export interface CompressOptions<Request> extends AssembleOptions<Request> {
  /** Material that matches this has the first claim on the summary. */
  focus?: string;
}

export interface PinOptions {
  sessionId: string;
  /** The path of a file that the agent has read or written, a handle, or else a note. */
  what: string;
}

export interface RunToolOptions extends ToolUse {
  /** The view's. The model reaches that session alone, or these sessions. */
  sessionId: string | string[];
}

/** The calls on one end user's sessions, or on the app's own. */
export interface LeantailCalls {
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
  /** The latest first. */
  sessions(): Promise<ListedSession[]>;
  /** All that is stored of a session, as the JSONL that `leantail export` writes, or of each of an end user's in turn. */
  export(options: { sessionId: string } | { user: string }): Promise<string>;
  /** Deletes a session with its sub-agents, or all of an end user's. It rejects where there is none. */
  forget(options: { sessionId: string } | { user: string }): Promise<Forgotten>;
}

export interface Leantail extends LeantailCalls {
  /** The same calls, closed to every other user. */
  forUser(user: string): LeantailCalls;
  close(): Promise<void>;
}
