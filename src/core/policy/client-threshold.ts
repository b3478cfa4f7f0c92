import { clamp, sum } from "../../base/lists.ts";
import { messagesOfTurn, type Transcript } from "../transcript/transcript.ts";

/** The room that is kept for the next turn, as a share of the size at which the client compacts. */
const ROOM_FOR_A_TURN = { least: 0.15, most: 0.4 };
const RECENT_TURNS = 20;

/**
 * The size of view at which to cut, so that the client never compacts by itself. It adds the next turn to the size that
 * was last reported, so there must be room for one as large as the largest of late.
 */
export function thresholdBelow(compactsAt: number, transcript: Transcript, calibration: number): number {
  let largest = 0;
  for (let turn = Math.max(1, transcript.newestTurn - RECENT_TURNS); turn <= transcript.newestTurn; turn++)
    largest = Math.max(largest, sum(messagesOfTurn(transcript, turn), ({ tokens }) => tokens) * calibration);
  return Math.round(compactsAt * (1 - clamp(largest / compactsAt, ROOM_FOR_A_TURN.least, ROOM_FOR_A_TURN.most)));
}
