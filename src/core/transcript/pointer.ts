import { toHandle } from "./hash.ts";
import { RECALL_TOOL, SEARCH_TOOL } from "./tool-kinds.ts";
import type { Original } from "./transcript.ts";

/** The two tools, as the model must name them. */
export interface RecallTools {
  search: string;
  recall: string;
}

export const PLAIN_TOOLS: RecallTools = { search: SEARCH_TOOL, recall: RECALL_TOOL };

/**
 * Finds leantail's two tools among a request's tool names. Both must be present with the same prefix, because Hermes
 * has an unrelated `session_search` of its own.
 */
export function recallToolsAmong(names: string[]): RecallTools | undefined {
  return names
    .filter((name) => name.endsWith(RECALL_TOOL))
    .sort()
    .map((recall) => ({ search: recall.slice(0, -RECALL_TOOL.length) + SEARCH_TOOL, recall }))
    .find(({ search }) => names.includes(search));
}

/**
 * Says how to fetch an original. If the model has no recall tools, the handle is still printed, as an id that the user
 * can give to `leantail recall`.
 */
export function pointerTo({ hash }: Original, { tools }: { tools?: RecallTools }): string {
  return `${tools?.recall ?? "id"} ${toHandle(hash)}`;
}
