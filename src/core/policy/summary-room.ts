import { sum } from "../../base/lists.ts";
import { LEAST_SUMMARY_TOKENS } from "../summary/build-summary.ts";
import { identifySpeaker, isRequest } from "../transcript/speaker.ts";
import { clippableIn } from "./clip-newest.ts";
import { roomBeside } from "./held-attachments.ts";
import type { RequestState } from "./request-state.ts";
import type { Tail } from "./tail.ts";

/** A compaction fills this share of the room. The rest is for new turns, so that the next cut is some calls off. */
const FILLED_SHARE = 0.6;
/** Beside the open request, a summary needs this much for its frames and the standing orders. */
const BESIDE_REQUEST_TOKENS = 700;

/** The most that a summary may take, and its recent errors beside that. */
export interface SummaryRoom {
  summary: number;
  errors: number;
}

/** Shares out a tight window: first the newest turn, then the open request and the standing orders, then all else. */
export function roomForSummary(state: RequestState, tail: Tail): SummaryRoom {
  const { transcript, limits } = state;
  const room = roomBeside(state, tail.attachments);
  const request = transcript.messages.findLast(isRequest);
  const asked = request && request.index < tail.tailStart ? request.originals : [];
  const needed = sum(asked, (one) => (identifySpeaker(one) === "user" ? one.tokens : 0)) + BESIDE_REQUEST_TOKENS;
  // A newest turn too big for any tail takes nothing from the summary, which has to outlast it.
  const usual = room * FILLED_SHARE - Math.min(tail.tokens, limits.tailCeiling);
  const wanted = Math.max(usual, needed < room * FILLED_SHARE ? needed : 0);

  // Only where both do not fit the window does the summary give way. It need not for a result that is clipped anyway.
  const besideWhole = limits.window - transcript.preamble.tokens - tail.tokens;
  const clippedOff = Math.max(0, sum(clippableIn(transcript), ({ tokens }) => tokens) - limits.clipped);
  const free = besideWhole + (besideWhole < LEAST_SUMMARY_TOKENS ? clippedOff : 0);
  const summary = Math.max(LEAST_SUMMARY_TOKENS, Math.min(wanted, free));
  return { summary, errors: Math.max(0, Math.min(limits.tail / 2, limits.room / 8, free - summary)) };
}
