import { handleOf } from "./hash.ts";
import { RECALL_TOOL, SEARCH_TOOL } from "./tool-kinds.ts";
import type { Original } from "./transcript.ts";

/** The two tools, as the model must name them. */
export interface RecallTools {
  search: string;
  recall: string;
}

export const PLAIN_TOOLS: RecallTools = { search: SEARCH_TOOL, recall: RECALL_TOOL };

/** Both must be there under one prefix: Hermes has a `session_search` of its own. */
export function recallToolsAmong(names: string[]): RecallTools | undefined {
  return names
    .filter((name) => name.endsWith(RECALL_TOOL))
    .sort()
    .map((recall) => ({ search: recall.slice(0, -RECALL_TOOL.length) + SEARCH_TOOL, recall }))
    .find(({ search }) => names.includes(search));
}

/** With no tools, the handle is still there for the user, who can give it to `leantail recall`. */
export function pointerTo({ hash }: Original, { tools }: { tools?: RecallTools }): string {
  return `${tools?.recall ?? "id"} ${handleOf(hash)}`;
}
