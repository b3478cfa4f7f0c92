import type { TranscriptMessage } from "./transcript.ts";

/**
 * Whether the time at which the first of these messages was first seen is only the latest at which it can have been
 * written. That is so if it arrived together with the reply to it, as an old history does when it is resumed.
 */
export function wasSeenLate(messages: TranscriptMessage[], times: number[]): boolean {
  const answered = messages.find(({ role, next }) => role !== "assistant" && next?.role === "assistant");
  return answered !== undefined && times[answered.index + 1] === times[messages[0]?.index ?? 0];
}
