import { flatMap, groupBy } from "../../base/lists.ts";
import type { SketchedPart } from "../../core/transcript/sketch.ts";
import type { Standing, Trail } from "../../store/rows.ts";
import { findLeft } from "./find-left.ts";
import { type Placed, partsIn, place } from "./placed-sketch.ts";
import type { Path } from "./trail.ts";

/** A note that the client moves along stands among the last few messages that two requests share. */
const LAST_SHARED = 4;

/** How a request stands to the last one of a session. */
export interface Fit {
  /** Whether it adds to that request, ends in the same place, or has left it earlier. */
  step: "goes on" | "same" | "parts";
  /** The index of its first message after the turn that the last request ended with. */
  firstNew: number;
  newTurns: number;
  /** How many messages the two begin with alike. */
  prefix: number;
  /** How far its older messages have moved. It is negative under a sliding window. */
  shift: number;
  /** It holds all that the last request did, but for clocks. */
  covers: boolean;
  /** It also holds that in the same order, and before anything else. */
  repeats: boolean;
  /** How many of its older messages say something that the last request did not. */
  changed: number;
  /** All of those stand before the first reply that the two share. */
  changedOpening: boolean;
  /** Something that was said between messages that remain is gone. */
  editedInside: boolean;
  /** The originals of the last request that it lacks, and those that only it has, by the starts of their hashes. */
  left: { hash: string; standing: Standing }[];
  gained: string[];
  /** Set where it goes on without a few messages that followed those it begins with, as under a window that keeps its head. */
  gap?: Trail["gap"];
}

const likenessOf = (message?: Placed) => message?.parts.map(({ likeness }) => likeness).join();

/** The messages that stand in both: those that the two begin with, and those that each has only once. */
function pairUp(before: Placed[], now: Placed[], prefix: number): [Placed, Placed][] {
  const [was, is] = [groupBy(before, ({ words }) => words), groupBy(now, ({ words }) => words)];
  return flatMap(before, (message): [Placed, Placed][] => {
    const isSingle = message.words && was.get(message.words)?.length === 1;
    const twin = message.index < prefix ? now[message.index] : isSingle && is.get(message.words)?.[0];
    return twin ? [[message, twin]] : [];
  });
}

function beginsWith(messages: Placed[], beginning: Placed[]): boolean {
  const parts = partsIn(messages);
  return partsIn(beginning).every(({ likeness }, index) => likeness === parts[index]?.likeness);
}

/** The messages that say something which the last request did not, or not that often. */
function findUnknown(before: Placed[], old: Placed[]): Placed[] {
  const unmatched = groupBy(partsIn(before), ({ likeness }) => likeness);
  const isNew = ({ isSaid, likeness }: SketchedPart) => isSaid && !unmatched.get(likeness)?.pop();
  return old.filter(({ parts }) => parts.filter(isNew).length > 0);
}

export function comparePaths(path: Path, { sketches, gap: lastGap }: Trail): Fit {
  const before = place(sketches ? sketches.split(" ") : []);
  const now = place(path.messages.map(({ sketch }) => sketch));
  const differs = before.findIndex((message, index) => likenessOf(message) !== likenessOf(now[index]));
  const prefix = differs < 0 ? before.length : differs;
  const pairs = pairUp(before, now, prefix);
  const firstPair = pairs.find(([was]) => was.turn > 0);

  const sent = new Set(partsIn(now).map(({ likeness }) => likeness));
  const lastTurn = before.at(-1)?.turn ?? 0;
  // A moved note has gained on its neighbours, so the least offset is the true one.
  const offsets = differs < 0 ? [0] : pairs.slice(-LAST_SHARED).map(([was, is]) => is.turn - was.turn);
  const endTurn = lastTurn + Math.min(...offsets);
  const old = now.filter(({ turn }) => turn <= endTurn);

  const unknown = findUnknown(before, old);
  // A client may add to its last turn, if it takes nothing from it.
  const inTurn = (messages: Placed[], wanted: number) => messages.filter(({ turn }) => turn === wanted);
  const addsOnly = beginsWith(inTurn(now, endTurn), inTurn(before, lastTurn));
  const changed = unknown.filter(({ turn }) => !addsOnly || turn !== endTurn);
  const newestTurn = now.at(-1)?.turn ?? 0;
  const addsToLastTurn = addsOnly && partsIn(inTurn(now, endTurn)).length > partsIn(inTurn(before, lastTurn)).length;

  const goesOn = newestTurn > endTurn;
  const { left, editedInside, gap } = findLeft({
    before,
    now,
    pairs,
    prefix,
    lastGap,
    hasOtherText: changed.length > 0,
    goesOn,
  });
  const held = new Set(partsIn(before).map(({ hash }) => hash));
  return {
    step: newestTurn < endTurn ? "parts" : goesOn || addsToLastTurn ? "goes on" : "same",
    firstNew: old.length,
    newTurns: newestTurn - endTurn,
    prefix,
    shift: firstPair ? firstPair[1].index - firstPair[0].index : 0,
    covers: partsIn(before).every(({ likeness }) => sent.has(likeness)),
    repeats: beginsWith(now, before),
    changed: changed.length,
    changedOpening: changed.every(({ index }) => index < (firstPair?.[1].index ?? 0)),
    editedInside,
    left,
    gap,
    gained: flatMap(partsIn(now), ({ hash }) => (held.has(hash) ? [] : [hash])),
  };
}
