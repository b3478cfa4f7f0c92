import { sum } from "../../base/lists.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import { isRequest } from "../transcript/speaker.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { Transcript } from "../transcript/transcript.ts";
import type { Reminder } from "./cut.ts";
import type { RequestState } from "./request-state.ts";

// A reminder is stored as part of the cut that it was first sent with, so it is inherited, repeated and forgotten as a cut is.

const tokensInOne = oncePerObject(({ text }: Reminder) => estimateTokens(text));

export const tokensInReminders = (reminders: Reminder[] = []): number => sum(reminders, tokensInOne);

/** Whether the text that a reminder was written for is still in its place, after the messages have moved by `shift`. */
export function standsIn({ messages }: Transcript, { message, hash }: Reminder, shift = 0): boolean {
  const found = messages[message + shift];
  return found?.role === "user" && found.originals.some((original) => original.hash === hash);
}

/** What a new cut keeps: the reminder of the request that is still being worked on, and the line that tells of a reset. */
export function remindersKeptByCut({ transcript, layout, mode, config, tools }: RequestState): Reminder[] {
  if (!layout.reminders.length || mode === "off" || !config.recall.remind_tokens) return [];
  const open = transcript.messages.findLastIndex(isRequest);
  return layout.reminders.filter(({ message, sources }) => (sources.length ? message >= open : tools));
}
