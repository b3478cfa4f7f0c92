import type { Transcript } from "../transcript/transcript.ts";
import type { Layout } from "./layout.ts";
import type { Ancestor, RequestRecord } from "./record.ts";

/** From this count on, a client is taken to rewrite its history as a habit. */
const HABIT = 3;
const MOST_COUNTED = 8;

type Tracked = Pick<RequestRecord, "sent" | "shift" | "rewrites">;

/** Compares a request with the one that it continues: whether the client changed an old message, and how far they moved. */
export function trackRewrites({ messages }: Transcript, ancestor?: Ancestor): { rewrote: boolean; tracked: Tracked } {
  const replyUpTo = (last: number) => messages.findLast(({ role, index }) => role === "assistant" && index <= last);
  const [newest, shared] = [replyUpTo(Infinity), replyUpTo(ancestor?.index ?? -1)];
  const { sent, shift = 0, rewrites = 0 } = ancestor?.record ?? {};
  const rewrote = Boolean(sent && shared && sent.node !== shared.node);
  return {
    rewrote,
    tracked: {
      sent: newest && { index: newest.index, node: newest.node },
      shift: shift + (sent && shared ? shared.index - sent.index : 0) || undefined,
      rewrites: (rewrote ? Math.min(rewrites + 1, MOST_COUNTED) : Math.max(rewrites - 1, 0)) || undefined,
    },
  };
}

/** Whether the client's own history goes out uncut, though it rewrites that as a habit. */
export const isSteppingAside = ({ rewrites = 0 }: RequestRecord, { compaction, edited }: Layout): boolean =>
  rewrites >= HABIT && !compaction && !edited.size;
