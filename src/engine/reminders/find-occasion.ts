import type { Layout } from "../../core/policy/layout.ts";
import type { Decision } from "../../core/policy/make-cut.ts";
import { identifySpeaker } from "../../core/transcript/speaker.ts";
import { lastLasting, type Original, originalsIn } from "../../core/transcript/transcript.ts";
import type { Reading } from "../read.ts";

/** No passage is worth showing in less. */
const LEAST_TOKENS = 50;
/** On a small window, a reminder takes no more than this share of the room under the threshold. */
const SHARE_OF_ROOM = 1 / 8;

/** What a request may be reminded of. */
export interface Occasion {
  /** The words that the user has just typed, where they have no reminder yet. */
  words?: Original;
  layout: Layout;
  /** In estimated tokens. */
  tokens: number;
}

/** Undefined for nearly every request, which then costs no search. */
export function findOccasion(reading: Reading, { layout, record }: Decision): Occasion | undefined {
  const { kind, state, placement } = reading;
  const { config, mode, transcript, limits } = state;
  const lacksText = layout.compaction || layout.edited.size || placement.step.trail?.holdsMore;
  // A provider that holds the history shows the model all of it.
  if (!lacksText || kind !== "main" || mode === "off" || transcript.conversation.held) return undefined;
  const tokens = Math.floor(
    Math.min(
      config.recall.remind_tokens / record.calibration,
      limits.room * SHARE_OF_ROOM,
      Math.min(limits.threshold, limits.window) - layout.tokens - 1,
    ),
  );
  if (tokens < LEAST_TOKENS) return undefined;

  const hasReminder = ({ message, hash }: Original) =>
    layout.reminders.some((one) => one.message === message.index && one.hash === hash);
  const said = listUnsentTexts(reading).findLast((original) => identifySpeaker(original) === "user");
  const words = said && !hasReminder(said) ? said : undefined;
  return words && { words, layout, tokens };
}

/** The texts in the user's role that no view has held yet. To add to any other would change what was sent. */
function listUnsentTexts({ state: { transcript, ancestor, record }, stored, placement }: Reading): Original[] {
  const { messages } = transcript;
  // A `compress` gets no reminder, but its view may have been sent, and bound thinking could then not be told from the next.
  const followsCompress = stored.session?.trail?.unsent && !record.bound;
  const isAnothers = ancestor?.record.line && ancestor.record.line !== placement.line && !ancestor.cut;
  const lastSent = followsCompress || isAnothers ? -1 : (ancestor?.index ?? -1);
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  return originalsIn(messages.slice(Math.max(lastSent, lastReply) + 1, lastLasting(messages) + 1)).filter(
    ({ part, message }) => part.kind === "text" && message.role === "user",
  );
}
