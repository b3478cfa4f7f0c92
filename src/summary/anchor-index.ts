import { anchorsOf, findAnchors, pickAnchors, ShownAnchors } from "../transcript/anchors.ts";
import { originalsOf } from "../transcript/transcript.ts";
import type { Source } from "./source.ts";

// Far above any score that mentions can reach, so the focus has the first claim.
const FOCUS_WEIGHT = 1e6;

/** Part 4: the anchors that neither the tail nor the `written` parts show, likeliest first. */
export function anchorIndex(
  source: Source,
  options: { scores: Map<string, number>; written: string; budget: number },
): string[] {
  const { transcript, messages, relevance } = source;
  const shown = new ShownAnchors();
  shown.add(findAnchors(options.written).keys());
  for (const original of originalsOf(transcript.messages.slice(messages.length))) shown.add(anchorsOf(original).keys());

  // An anchor matches the focus by its own name, or by the line that it stands in.
  const focused = new Map<string, number>();
  for (const { part } of originalsOf(messages).filter(({ part }) => part.kind !== "media" && relevance(part.text))) {
    for (const line of part.text.split("\n")) {
      const score = relevance(line);
      if (!score) continue;
      for (const anchor of findAnchors(line).keys()) focused.set(anchor, Math.max(score, focused.get(anchor) ?? 0));
    }
  }
  return pickAnchors({
    candidates: options.scores.keys(),
    score: (anchor) =>
      (options.scores.get(anchor) ?? 0) + ((focused.get(anchor) ?? 0) + relevance(anchor)) * FOCUS_WEIGHT,
    shown,
    budget: options.budget,
  });
}
