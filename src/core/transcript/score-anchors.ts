import { countShared, largest, sum } from "../../base/lists.ts";
import { isUnchanging, oncePerObject } from "../../base/once-per-value.ts";
import { anchorsIn } from "./anchors.ts";
import { remember } from "./notes.ts";
import { type Original, originalsIn, type Transcript, type TranscriptMessage } from "./transcript.ts";

/** A mention this many turns old counts half. */
const HALF_WEIGHT_TURNS = 12;
/** What the model or the user wrote is likelier to be needed again than what a tool printed. */
const WRITTEN_WEIGHT = 3;
/** Paths score higher: an agent reopens a file long after it last used the names in it, and needs the exact path. */
const PATH_WEIGHT = 2.5;
const FILE_PATH = /\/[\w.-]+\.[a-z]{1,5}$/;

/** How often one original mentions an anchor. */
interface Mention {
  original: Original;
  count: number;
  turn: number;
  isResult: boolean;
}

/** The messages that were last scored, and each anchor's mentions in them, oldest first. */
const createIndex = () => ({ messages: [] as TranscriptMessage[], mentions: new Map<string, Mention[]>() });
const [indexOfHistory, indexOfRequest] = [oncePerObject(createIndex), remember(createIndex)];

/** Brings a history's mentions in line with this transcript, at the cost of the messages that differ. */
function listMentions(transcript: Transcript): Map<string, Mention[]> {
  const { messages } = transcript;
  const [first] = messages;
  const index = first && isUnchanging(first) ? indexOfHistory(first) : indexOfRequest(transcript);
  const { messages: before, mentions } = index;
  const shared = countShared(before, messages);
  for (const original of originalsIn(before.slice(shared))) {
    for (const anchor of anchorsIn(original).keys()) {
      mentions.get(anchor)?.pop();
      if (!mentions.get(anchor)?.length) mentions.delete(anchor);
    }
  }
  for (const original of originalsIn(messages.slice(shared))) {
    const [{ turn }, isResult] = [original.message, original.part.kind === "result"];
    anchorsIn(original).forEach((count, anchor) => {
      const [mention, known] = [{ original, count, turn, isResult }, mentions.get(anchor)];
      if (known) known.push(mention);
      else mentions.set(anchor, [mention]);
    });
  }
  index.messages = messages;
  return mentions;
}

export interface AnchorScores {
  /** In the order in which they first came. */
  anchors(): Iterable<string>;
  /** How likely it is to be needed again, for what it costs to show: by who used it, how often and how lately. */
  score(anchor: string): number;
  /** The last of the originals that mention it most. */
  findOrigin(anchor: string): Original | undefined;
}

/** The scores hold until another transcript is scored. */
export function scoreAnchors(transcript: Transcript): AnchorScores {
  const [{ newestTurn }, mentions] = [transcript, listMentions(transcript)];
  return {
    anchors: () => mentions.keys(),
    score(anchor) {
      const [cost, factor] = [Math.sqrt(anchor.length), FILE_PATH.test(anchor) ? PATH_WEIGHT : 1];
      return sum(mentions.get(anchor) ?? [], ({ count, turn, isResult }) => {
        const recency = HALF_WEIGHT_TURNS / (HALF_WEIGHT_TURNS + newestTurn - turn);
        return (((isResult ? recency : recency * WRITTEN_WEIGHT) * (1 + Math.log(count))) / cost) * factor;
      });
    },
    findOrigin(anchor) {
      const all = mentions.get(anchor) ?? [];
      const most = largest(all, ({ count }) => count);
      return all.findLast(({ count }) => count === most)?.original;
    },
  };
}
