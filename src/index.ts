export type { ConfigInput as LeantailConfig } from "./base/config/schema.ts";
export { LeantailError } from "./base/errors.ts";
export type { Budgets } from "./core/policy/budgets.ts";
export type { ViewStats } from "./core/policy/stats.ts";
export { createLeantail } from "./create-leantail.ts";
export type { SessionStatus } from "./engine/controls/session-status.ts";
export type { AssembleOptions, View } from "./engine/engine.ts";
export type { LeantailEvent } from "./engine/events/events.ts";
export type {
  CompressOptions,
  Leantail,
  LeantailCalls,
  PinOptions,
  RunToolOptions,
} from "./engine/library/leantail.ts";
export type { Summarize } from "./engine/narrative/summary-model.ts";
export type { LeantailOptions } from "./engine/open-engine.ts";
export type { Forgotten } from "./engine/reach/forget.ts";
export type { RecallOptions, RecallPage } from "./engine/recall/recall.ts";
export type { SearchHit, SearchOptions } from "./engine/recall/search.ts";
export type { ToolResult } from "./engine/recall/tools.ts";
export type { StatsOptions } from "./engine/stats/read-stats.ts";
export type { Stats } from "./engine/stats/stats.ts";
export type { Format } from "./formats/index.ts";
export type { ListedSession } from "./store/list-session.ts";
