import { type Decision, keepCut, makeCut } from "../core/policy/make-cut.ts";
import type { Correction } from "../core/policy/record.ts";
import type { RequestState } from "../core/policy/request-state.ts";
import { settingsChangeView } from "../core/policy/settings-change.ts";
import { whenToCut } from "../core/policy/timing.ts";
import { describeSettings } from "../core/policy/view-settings.ts";
import type { Engine } from "./engine.ts";
import type { Reading } from "./read.ts";

export interface DecideOptions {
  state: RequestState;
  /** Set where someone has asked for a compaction. */
  compress?: { focus?: string };
  correction?: Correction;
  /** When each message was first seen. Only a new cut asks for this, or for a narrative. */
  firstSeen(): Promise<number[]>;
  narrate?(tailStart: number, focus?: string): Promise<string | undefined>;
}

/** Keeps the inherited cut, or makes a new one. It uses only what it is handed, so replay calls it too. */
export async function decide(options: DecideOptions): Promise<Decision> {
  const { compress, correction, firstSeen, narrate } = options;
  let { state } = options;
  let { reason, rent } = whenToCut(state, { compress, correction });
  if (reason === "settings" && !settingsChangeView(state)) {
    state = { ...state, record: { ...state.record, ...describeSettings(state) } };
    ({ reason, rent } = whenToCut(state, { compress, correction }));
  }
  if (!reason) return keepCut(state, rent);
  const wanted = { reason, focus: compress?.focus, times: await firstSeen() };
  const plain = makeCut(state, wanted);
  const tailStart = plain.made?.kind === "compact" && plain.layout.compaction?.tailStart;
  const narrative = tailStart && (await narrate?.(tailStart, wanted.focus));
  return narrative ? makeCut(state, { ...wanted, narrative }) : plain;
}

/** The decision for a request that the engine has read. */
export async function decideCut({ store, config, narrator }: Engine, reading: Reading): Promise<Decision> {
  const { call, kind, state, stored, lookUpFault, writtenAt } = reading;
  const { transcript } = state;
  if (kind === "side" || lookUpFault) return keepCut(state);
  return decide({
    state,
    compress: kind === "compress" ? { focus: call.focus } : stored.compress,
    correction: call.relayed?.correction,
    async firstSeen() {
      const nodes = transcript.messages.map(({ node }) => node);
      const seen = await store.readFirstSeen(nodes);
      return nodes.map((node, index) => seen.get(node) ?? writtenAt(index));
    },
    // A summary model costs money, which a cut that is only imagined is not worth.
    narrate:
      state.mode === "watch"
        ? undefined
        : (tailStart, focus) => narrator.narrate({ transcript, tailStart, focus, config, signal: call.signal }),
  });
}
