import { sum } from "../../base/lists.ts";
import { attachmentsIn } from "../transcript/attachments.ts";
import { isSizeUnknown } from "../transcript/media.ts";
import { messagesOfTurn, type Original, originalsIn } from "../transcript/transcript.ts";
import { type Layout, originalsShown } from "./layout.ts";
import type { RequestState } from "./request-state.ts";
import { sizeIn } from "./size-in.ts";

/** An attachment that a recall can bring back stays through this many requests after its own. */
const REQUESTS_HELD = 3;
/** Under a limit that has been reached, attachments may fill a view up to this share, so that the next cut is far off. */
const CLEAR_SHARE = 3 / 4;
/** To take out less than this share of a limit would hardly put off the next cut. */
const SLIGHT_SHARE = 1 / 8;
/** A cut that leaves more than this share of the room under the threshold would soon be followed by another. */
const CROWDED_SHARE = 0.9;

/** Whether a recall would show this to the model as it was. For an address it gives only the address. */
export function canRecall({ tools, transcript, record: { offer } }: RequestState, { part }: Original): boolean {
  // The library takes the recall tools for granted, but a chat that neither offers nor calls any tool has none.
  if (!tools || !(transcript.conversation.toolNames.length || transcript.calls.length)) return false;
  if (part.kind !== "media") return true;
  if (!part.binary) return Boolean(part.plain);
  // An agent that has the tools over MCP passes on images, and may drop any other file.
  const isOverMcp = offer !== undefined && offer.prefix === undefined;
  if (isOverMcp && !part.mediaType.startsWith("image/")) return false;
  return Boolean(transcript.conversation.recallMedia?.test(part.mediaType));
}

/** The attachments that a view shows whole, oldest first. */
function shownIn({ transcript }: RequestState, layout: Layout) {
  const attachments = attachmentsIn(transcript);
  if (!attachments.length) return attachments;
  const shown = new Set(originalsShown(layout));
  return attachments.filter(({ original }) => shown.has(original) && !layout.edited.has(original));
}

/** The newest that fit a budget. One that is too large does not take the older ones with it. */
export function newestWithin(originals: Original[], budget: number, size: (one: Original) => number): Original[] {
  const fitting: Original[] = [];
  let left = budget;
  for (const original of originals.toReversed()) {
    if (size(original) > left) continue;
    left -= size(original);
    fitting.push(original);
  }
  return fitting.reverse();
}

/**
 * The attachments of a view that only a limit can take out: the recent ones, and those that no recall could bring back.
 * What alone exceeds the room under the threshold is not among them.
 */
export function heldAttachments(state: RequestState, layout: Layout): Original[] {
  const needed = shownIn(state, layout)
    .filter(({ original, requestsSince }) => requestsSince <= REQUESTS_HELD || !canRecall(state, original))
    .map(({ original }) => original);
  return newestWithin(needed, state.limits.room, ({ tokens }) => tokens);
}

/** The room under the threshold that these attachments leave for a summary and a tail. */
export function roomBeside({ limits: { room } }: RequestState, held: Original[]): number {
  return Math.max(room - sum(held, ({ tokens }) => tokens) / CLEAR_SHARE, room * SLIGHT_SHARE);
}

/** How much of a limit that has been reached is left for attachments, where all else takes `rest`. */
export const allowanceUnder = (limit: number, rest: number): number =>
  Math.max(limit * CLEAR_SHARE - rest, limit * SLIGHT_SHARE);

/**
 * The attachments that the threshold or the window forces out of a view from which a cut has taken all else that it
 * can. `refused` says that the provider has refused the inherited view as too long.
 */
export function chooseAttachmentsToShed(state: RequestState, layout: Layout, refused: boolean): Original[] {
  const { transcript, limits, layout: inherited } = state;
  const older = shownIn(state, layout)
    .map(({ original }) => original)
    .filter(({ message }) => message.turn < transcript.newestTurn);
  if (!older.length) return [];
  const attached = sum(older, ({ tokens }) => tokens);
  // The newest results can leave at a later cut, so they push nothing out for good while the window holds them.
  const results = originalsIn(messagesOfTurn(transcript, transcript.newestTurn)).filter(({ call }) => call);
  const lasting = layout.tokens - transcript.preamble.tokens - sum(results, (one) => sizeIn(layout, one));
  const isCrowded =
    Math.max(inherited.tokens, layout.tokens) >= limits.threshold && lasting > limits.room * CROWDED_SHARE;
  const underThreshold = isCrowded ? allowanceUnder(limits.room, lasting - attached) : Infinity;
  // Where the view overflows even without them, it is the newest result that must give way.
  const spare = limits.window - (layout.tokens - attached);
  const underWindow = layout.tokens > limits.window && spare > 0 ? spare * CLEAR_SHARE : Infinity;
  // A refusal that the estimate does not explain comes from what could not be measured.
  const isUnexplained = refused && inherited.tokens <= limits.window;
  const measured = older.filter(({ part }) => !(isUnexplained && part.kind === "media" && isSizeUnknown(part)));
  const staying = new Set(newestWithin(measured, Math.min(underThreshold, underWindow), ({ tokens }) => tokens));
  return older.filter((original) => !staying.has(original));
}
