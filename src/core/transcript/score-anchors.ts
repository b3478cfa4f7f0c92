import { anchorsIn } from "./anchors.ts";
import { remember } from "./notes.ts";
import type { Original, Transcript } from "./transcript.ts";

/** A mention this many turns old counts half. */
const HALF_WEIGHT_TURNS = 12;
/** What the model or the user wrote is likelier to be needed again than what a tool printed. */
const WRITTEN_WEIGHT = 3;
/** Paths score higher: an agent reopens a file long after it last used the names in it, and needs the exact path. */
const PATH_WEIGHT = 2.5;
const FILE_PATH = /\/[\w.-]+\.[a-z]{1,5}$/;

interface Scored {
  score: number;
  /** The last of the originals that mention it most, and how often that does. */
  origin: Original;
  mentions: number;
}

/** The terms of each anchor's score that do not change with its age. */
const termsOf = remember((original: Original) =>
  Array.from(anchorsIn(original), ([anchor, mentions]) => ({
    anchor,
    mentions,
    use: 1 + Math.log(mentions),
    cost: Math.sqrt(anchor.length),
    factor: FILE_PATH.test(anchor) ? PATH_WEIGHT : 1,
  })),
);

/** How likely each anchor is to be needed again, for what it costs to show: by who used it, how often and how lately. */
export const scoreAnchors = remember(({ messages, newestTurn }: Transcript): Map<string, Scored> => {
  const scores = new Map<string, Scored>();
  for (const { originals, turn } of messages) {
    const recency = HALF_WEIGHT_TURNS / (HALF_WEIGHT_TURNS + newestTurn - turn);
    for (const original of originals) {
      const weight = original.part.kind === "result" ? recency : recency * WRITTEN_WEIGHT;
      for (const { anchor, mentions, use, cost, factor } of termsOf(original)) {
        const score = ((weight * use) / cost) * factor;
        const known = scores.get(anchor);
        if (!known) scores.set(anchor, { score, origin: original, mentions });
        else {
          known.score += score;
          if (mentions < known.mentions) continue;
          known.origin = original;
          known.mentions = mentions;
        }
      }
    }
  }
  return scores;
});
