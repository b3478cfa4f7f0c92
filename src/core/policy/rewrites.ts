import type { Transcript } from "../transcript/transcript.ts";
import type { Layout } from "./layout.ts";
import type { Ancestor, RequestRecord } from "./record.ts";

/** From this count on, a client is taken to rewrite its history as a habit. */
const HABIT = 3;
const MOST_COUNTED = 8;
/** A change counts for this many calls, so that a retry between two does not hide the habit. */
const ONE_CHANGE = 3;
/** A window may keep this many of the first messages. */
export const KEPT_HEAD = 6;

const recount = (count: number, hasChanged: boolean) =>
  (hasChanged ? Math.min(count + ONE_CHANGE, MOST_COUNTED) : Math.max(count - 1, 0)) || undefined;

type Tracked = Pick<RequestRecord, "sent" | "shift" | "slides" | "opening" | "rewrites">;

/** Compares a request with the one that it continues: whether the client changed an old message, and how far they moved. */
export function trackRewrites(
  { messages }: Transcript,
  ancestor?: Ancestor,
  knownShift?: number,
): { rewrote: boolean; tracked: Tracked } {
  const replyUpTo = (last: number) => messages.findLast(({ role, index }) => role === "assistant" && index <= last);
  const [newest, shared] = [replyUpTo(Infinity), replyUpTo(ancestor?.index ?? -1)];
  const { sent, shift = 0, slides = 0, opening, rewrites = 0 } = ancestor?.record ?? {};
  const rewrote = Boolean(sent && shared && sent.node !== shared.node);
  const first = messages[0]?.node ?? "";
  const moved = knownShift ?? (sent && shared ? shared.index - sent.index : 0);
  return {
    rewrote,
    tracked: {
      sent: newest && { index: newest.index, node: newest.node },
      shift: shift + moved || undefined,
      slides: recount(slides, moved < 0),
      opening: { node: first, changes: recount(opening?.changes ?? 0, Boolean(opening && opening.node !== first)) },
      rewrites: (rewrote ? Math.min(rewrites + 1, MOST_COUNTED) : Math.max(rewrites - 1, 0)) || undefined,
    },
  };
}

/** One loss of old messages may be the user's deleting them. A second soon after shows a sliding window. */
export const isSliding = ({ slides = 0 }: RequestRecord): boolean => slides > ONE_CHANGE;

/** A first message that changes once was edited by the user. One that keeps changing is the client's doing. */
export const keepsChangingOpening = ({ opening }: RequestRecord): boolean => (opening?.changes ?? 0) > ONE_CHANGE;

/** Whether the client's own history goes out uncut, though it rewrites that as a habit. */
export const isSteppingAside = ({ rewrites = 0 }: RequestRecord, { compaction, edited }: Layout): boolean =>
  rewrites >= HABIT && !compaction && !edited.size;
