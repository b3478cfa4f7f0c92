import { groupBy } from "../../base/lists.ts";
import { oneLine } from "../../base/text.ts";
import { readActivity } from "../transcript/activity.ts";
import { anchorsIn, findAnchors, pickAnchors, ShownAnchors } from "../transcript/anchors.ts";
import { remember } from "../transcript/notes.ts";
import { frame, quote } from "../transcript/quote.ts";
import { type AnchorScores, scoreAnchors } from "../transcript/score-anchors.ts";
import { identifySpeaker } from "../transcript/speaker.ts";
import { type Original, originalsIn, type ToolCall } from "../transcript/transcript.ts";
import type { SummarySource } from "./source.ts";

// Far above any ordinary score, so that anchors that match the focus are always picked first.
const FOCUS_WEIGHT = 1e6;
/** The share of the budget that is for the anchors themselves. The rest is for the names of their groups. */
const ANCHOR_SHARE = 0.88;
const LEAST_IN_GROUP = 3;
const ELSEWHERE = "elsewhere";

/**
 * The summary's anchor index: the anchors most likely to be needed again that appear neither in the tail nor in the
 * parts of the summary already `written`, grouped by where they came from.
 */
export function anchorIndex(
  source: SummarySource,
  options: { written: string; budget: number },
): { anchors: string[]; lines: string[] } {
  const { transcript, messages, relevance } = source;
  const shown = new ShownAnchors();
  shown.add(findAnchors(options.written).keys());
  for (const original of originalsIn(transcript.messages.slice(messages.length))) shown.add(anchorsIn(original).keys());

  // An anchor matches the focus by its own name, or by the line that it stands in.
  const focused = new Map<string, number>();
  for (const { part } of originalsIn(messages).filter(({ part }) => part.kind !== "media" && relevance(part.text))) {
    for (const line of part.text.split("\n")) {
      const score = relevance(line);
      if (!score) continue;
      for (const anchor of findAnchors(line).keys()) focused.set(anchor, Math.max(score, focused.get(anchor) ?? 0));
    }
  }
  const scores = scoreAnchors(transcript);
  const anchors = pickAnchors({
    candidates: scores.anchors(),
    score: (anchor) => scores.score(anchor) + ((focused.get(anchor) ?? 0) + relevance(anchor)) * FOCUS_WEIGHT,
    shown,
    budget: options.budget * ANCHOR_SHARE,
  });
  return { anchors, lines: anchors.length ? [frame("tool_text", groupByOrigin(anchors, scores).join("\n"))] : [] };
}

function groupByOrigin(anchors: string[], scores: AnchorScores): string[] {
  const groups = groupBy(anchors, (anchor) => {
    const origin = scores.findOrigin(anchor);
    return origin ? nameOfOrigin(origin) : ELSEWHERE;
  });
  const named = [...groups].filter(([name, members]) => name !== ELSEWHERE && members.length >= LEAST_IN_GROUP);
  const grouped = new Set(named.flatMap(([, members]) => members));
  return [...named, [ELSEWHERE, anchors.filter((anchor) => !grouped.has(anchor))] as const]
    .filter(([, members]) => members.length)
    .map(([name, members]) => `${name}: ${members.join(" ")}`);
}

function nameOfOrigin(original: Original): string {
  const { call, message } = original;
  // An agent's own notices come in the user's role, and must not pass for the user's words.
  if (!call)
    return message.role === "user" && identifySpeaker(original) !== "user" ? "notices" : `said by the ${message.role}`;
  return nameOfCall(call);
}

const nameOfCall = remember((call: ToolCall) => {
  const { read, changed, command } = readActivity(call);
  const file = (read?.path ?? changed[0])?.split("/").slice(-2).join("/");
  const program = command && /^[\w./-]+(?: [a-z]+\b(?![./]))?/.exec(command.replace(/^cd [^&\n]+&& /, ""))?.[0];
  return oneLine(quote(file ?? (program ? `\`${program}\`` : call.part.tool)), 50);
});
