import { type Decision, keepCut, makeCut } from "../policy/make-cut.ts";
import type { Lesson } from "../policy/record.ts";
import type { Situation } from "../policy/situation.ts";
import { whenToCut } from "../policy/timing.ts";
import type { Engine } from "./engine.ts";
import type { Reading } from "./read.ts";

export interface DecideOptions {
  situation: Situation;
  /** Set where someone has asked for a compaction. */
  compress?: { focus?: string };
  lesson?: Lesson;
  /** When each message was first seen. Only a new cut asks for this, or for a narrative. */
  firstSeen(): Promise<number[]>;
  narrate?(tailStart: number, focus?: string): Promise<string | undefined>;
}

/** Keeps the inherited cut, or makes a new one. It uses only what it is handed, so replay calls it too. */
export async function decide({ situation, compress, lesson, firstSeen, narrate }: DecideOptions): Promise<Decision> {
  const { reason, rent } = whenToCut(situation, { compress, lesson });
  if (!reason) return keepCut(situation, rent);
  const wanted = { reason, focus: compress?.focus, times: await firstSeen() };
  const plain = makeCut(situation, wanted);
  const tailStart = plain.made?.kind === "compact" && plain.layout.compaction?.tailStart;
  const narrative = tailStart && (await narrate?.(tailStart, wanted.focus));
  return narrative ? makeCut(situation, { ...wanted, narrative }) : plain;
}

/** The decision for a request that the engine has read. */
export async function decideCut({ store, config, narrator }: Engine, reading: Reading): Promise<Decision> {
  const { call, kind, situation, past, lookUpFault, timeOf } = reading;
  const { transcript } = situation;
  if (kind === "side" || lookUpFault) return keepCut(situation);
  return decide({
    situation,
    compress: kind === "compress" ? { focus: call.focus } : past.compress,
    lesson: call.relayed?.lesson,
    async firstSeen() {
      const nodes = transcript.messages.map(({ node }) => node);
      const seen = await store.timesOf(nodes);
      return nodes.map((node, index) => seen.get(node) ?? timeOf(index));
    },
    narrate: (tailStart, focus) => narrator.narrate({ transcript, tailStart, focus, config, signal: call.signal }),
  });
}
