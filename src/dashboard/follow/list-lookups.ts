import { asString } from "../../base/json.ts";
import { clip } from "../../base/text.ts";
import { toHandle } from "../../core/transcript/hash.ts";
import { SEARCH_TOOL } from "../../core/transcript/tool-kinds.ts";
import type { Original } from "../../core/transcript/transcript.ts";
import { lackedBy } from "../../engine/recall/match-query.ts";
import { NOTHING_STORED } from "../../engine/recall/recall.ts";
import { NOTHING_IN_PROJECT, NOTHING_MATCHES } from "../../engine/recall/tools.ts";
import { isNamedLikeRecall } from "../../store/index/passages.ts";
import { findFirstTurns, type SessionTree } from "./read-session-tree.ts";

/** One search or recall that the model made. */
export interface Lookup {
  kind: "search" | "recall";
  /** The query or the handle. */
  asked: string;
  /** `near`: no passage of the answer holds all that was asked for. */
  outcome: "found" | "near" | "nothing" | "failed";
  /** The turn that brought the answer, its message, and its handle. */
  turn: number;
  message: number;
  answer: string;
}

function judge({ part }: Original, query: string | undefined): Lookup["outcome"] {
  // A client may wrap the answer in a little text or JSON of its own.
  const start = part.text.slice(0, 200).split("<tool_text", 1)[0] ?? "";
  if ([NOTHING_MATCHES, NOTHING_IN_PROJECT, NOTHING_STORED].some((words) => start.includes(words))) return "nothing";
  if (part.kind === "result" && part.isError) return "failed";
  if (query === undefined) return "found";
  const passages = part.text.split("</tool_text>").slice(0, -1);
  if (!passages.length) return "failed";
  return passages.some((passage) => !lackedBy(passage, query).length) ? "found" : "near";
}

/** What the model went looking for, in order. */
export function listLookups(tree: SessionTree): Lookup[] {
  const turns = findFirstTurns(tree);
  const seen = new Set<string>();
  return tree.occurrences.flatMap(({ place, original }) => {
    const { call, hash, message } = original;
    const turn = turns.get(place);
    if (!call || call.results[0] !== original || !isNamedLikeRecall(call.part.tool) || !turn) return [];
    // A client may have a `session_search` of its own. The view's figures count only calls to ours.
    if (!tree.views[turn - 1]?.entry.recalls && !/leantail/.test(call.part.tool)) return [];
    const { id, tool, input } = call.part;
    const isSearch = tool.endsWith(SEARCH_TOOL);
    const asked = asString(isSearch ? input.query : input.handle);
    // A history that its client rewrote holds the same call again.
    if (seen.size === seen.add(JSON.stringify([id, asked, hash])).size) return [];
    const outcome = judge(original, isSearch ? asked : undefined);
    const kind = isSearch ? "search" : "recall";
    return [{ kind, asked: clip(asked, 1000), outcome, turn, message: message.number, answer: toHandle(hash) }];
  });
}
