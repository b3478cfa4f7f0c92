import { flatMap } from "../../base/lists.ts";
import { readSketch, type Sketch, type SketchedPart } from "../../core/transcript/sketch.ts";

/** A message's sketch, with its place in its request. */
export interface Placed extends Sketch {
  index: number;
  turn: number;
  /** What it says. Empty for a message of results. */
  words: string;
}

export function place(sketches: string[]): Placed[] {
  let turn = 0;
  return sketches.map(readSketch).map(({ isReply, parts }, index, all) => {
    if (isReply && !all[index - 1]?.isReply) turn++;
    const words = flatMap(parts, ({ isSaid, likeness }) => (isSaid ? [likeness] : [])).join();
    return { isReply, parts, index, turn, words };
  });
}

export const partsIn = (messages: Placed[]): SketchedPart[] => flatMap(messages, ({ parts }) => parts);
