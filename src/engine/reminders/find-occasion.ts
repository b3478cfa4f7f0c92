import type { Layout } from "../../core/policy/layout.ts";
import type { Decision } from "../../core/policy/make-cut.ts";
import type { RequestState } from "../../core/policy/request-state.ts";
import { identifySpeaker } from "../../core/transcript/speaker.ts";
import { lastLasting, type Original, originalsIn } from "../../core/transcript/transcript.ts";
import type { Reading } from "../read.ts";

/** No passage is worth showing in less. */
const LEAST_TOKENS = 50;
/** On a small window, a reminder takes no more than this share of the room under the threshold. */
const SHARE_OF_ROOM = 1 / 8;

/** What a request may gain. */
export interface Occasion {
  /** The words that the user has just typed, where they have no reminder yet. */
  words?: Original;
  /** Set where the agent has just reset its history: the text after which the view says so. */
  afterReset?: Original;
  layout: Layout;
  /** In estimated tokens. */
  tokens: number;
}

/** What only the store can tell of a request. */
interface Circumstances {
  /** Its session holds text that the client no longer sends. */
  holdsMore?: boolean;
  /** Set where the agent has just reset its history: how many messages that still begins with. */
  resetAt?: number;
  /** The record that it inherits does not stand for a view that its own model saw. */
  isUnsent?: boolean;
}

/** Undefined for nearly every request, which then costs no search. */
export function findOccasion(
  { config, mode, transcript, limits, ancestor, tools, handover }: RequestState,
  { layout, record }: Decision,
  { holdsMore, resetAt, isUnsent }: Circumstances = {},
): Occasion | undefined {
  const lacksText = layout.compaction || layout.edited.size || holdsMore || handover;
  // A provider that holds the history shows the model all of it.
  if (!lacksText || mode === "off" || transcript.conversation.held) return undefined;
  const tokens = Math.floor(
    Math.min(
      config.recall.remind_tokens / record.calibration,
      limits.room * SHARE_OF_ROOM,
      Math.min(limits.threshold, limits.window) - layout.tokens - 1,
    ),
  );
  if (tokens < LEAST_TOKENS) return undefined;

  const { messages } = transcript;
  const textsFrom = (start: number) =>
    originalsIn(messages.slice(start, lastLasting(messages) + 1)).filter(
      ({ part, message }) => part.kind === "text" && message.role === "user",
    );
  // To add to a message that a view has held, or that a reply follows, would change the prefix.
  const firstUnsent = isUnsent || resetAt !== undefined ? 0 : (ancestor?.index ?? -1) + 1;
  const firstUnanswered = messages.findLastIndex(({ role }) => role === "assistant") + 1;
  const said = textsFrom(Math.max(firstUnsent, firstUnanswered)).findLast((text) => identifySpeaker(text) === "user");
  const hasOne = layout.reminders.some(({ message, hash }) => message === said?.message.index && hash === said.hash);
  const words = hasOne ? undefined : said;
  // An agent may keep its last turns after its summary. The reset has changed their prefix already.
  const lacksLine = resetAt !== undefined && tools && layout.reminders.every(({ sources }) => sources.length);
  const afterReset = lacksLine ? textsFrom(Math.min(resetAt, firstUnanswered)).at(-1) : undefined;
  return words || afterReset ? { words, afterReset, layout, tokens } : undefined;
}

/** The same for a live request. Only a main one gains anything. */
export function findLiveOccasion(reading: Reading, decision: Decision): Occasion | undefined {
  const { call, kind, state, stored, placement, graft } = reading;
  if (kind !== "main") return undefined;
  const { ancestor, transcript } = state;
  const before = stored.session?.trail;
  const isAnothers = ancestor?.record.line && ancestor.record.line !== placement.line && !ancestor.cut;
  // A window loses a few messages at a time, and a reset most of them at once.
  const hasShrunk = transcript.messages.length < (before?.length ?? 0) / (graft ? 2 : 1);
  const leavesText = placement.fit?.left.some(({ standing }) => standing === "earlier");
  return findOccasion(state, decision, {
    holdsMore: placement.step.trail?.holdsMore,
    resetAt: call.client?.agent && hasShrunk && leavesText ? placement.fit?.prefix : undefined,
    isUnsent: Boolean(isAnothers),
  });
}
