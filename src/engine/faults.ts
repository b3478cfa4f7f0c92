import { errorMessage, isUnavailable, LeantailError } from "../base/errors.ts";
import { layOut } from "../core/policy/layout.ts";
import { type Decision, keepCut } from "../core/policy/make-cut.ts";
import { layOutNewCut, type RequestState } from "../core/policy/request-state.ts";
import { allThinking } from "../core/policy/thinking.ts";
import type { Engine } from "./engine.ts";
import { causeOf } from "./events/events.ts";
import { whoseRequest } from "./events/tell-of-view.ts";
import type { Reading } from "./read.ts";

/** What a request is sent with after a fault. It throws the fault where the request must fail. */
export function afterFault({ warn, emit }: Engine, reading: Reading, error: unknown): Decision {
  const { call, kind, state, lookUpFault } = reading;
  const ofStore = isUnavailable(error);
  // Whether a request on the wire is valid is for its provider to say.
  const ofInput = error instanceof LeantailError && !ofStore && call.wayIn !== "relay";
  // The library's caller can decide for itself what to do about a bug, or about a history whose last cut is unknown.
  const forCaller = call.wayIn === "library" && (!ofStore || lookUpFault);
  if (ofInput || forCaller || kind === "compress" || call.signal?.aborted) throw error;

  const to = lookUpFault ? "whole_history" : "last_cut";
  emit?.({ type: "fallback", ...whoseRequest(reading), to, cause: causeOf(error) });
  const cause = ofStore ? errorMessage(error) : `leantail itself failed (${errorMessage(error)})`;
  if (lookUpFault) {
    warn(`${cause}; the whole history goes out, less any stale thinking`);
    return wholeHistory(state, call.wayIn === "relay" && (!state.tools || reading.addedTools?.prefix !== undefined));
  }
  // Nothing may leave the view before it is stored, so no new cut can be sent.
  warn(`${cause}; requests go on with their last cut`);
  const refusedThinking = call.correction?.bound;
  const layout = refusedThinking
    ? layOutNewCut(state, state.cut ?? { edits: [] }, state.layout.reminders)
    : state.layout;
  return { ...keepCut(state), layout };
}

/** Thinking may have been produced under a cut that is now unknown, or belong to hidden rounds that are out of reach. */
function wholeHistory(state: RequestState, mayHaveHiddenRounds: boolean): Decision {
  const { transcript, record } = state;
  const refusesStale = record.bound || (transcript.conversation.keepsThinking && mayHaveHiddenRounds);
  return { record, layout: layOut(transcript, { edits: [] }, refusesStale ? allThinking(transcript) : []) };
}

/** A library's caller can pass what no request on the wire holds. That is a fault of the input, not a bug. */
export function explainBadJson<T>(work: () => T): T {
  try {
    return work();
  } catch (cause) {
    if (!(cause instanceof TypeError && /BigInt|circular/.test(cause.message))) throw cause;
    const what = cause.message.includes("BigInt") ? "a BigInt" : "an object that contains itself";
    throw new LeantailError("invalid_input", `the request holds ${what}, which JSON cannot carry`, { cause });
  }
}
