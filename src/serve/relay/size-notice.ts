import { LIMITS, type Limit, refusePast } from "../../base/limits.ts";
import { sum } from "../../base/lists.ts";
import { formatCount } from "../../base/text.ts";
import type { Conversation } from "../../core/transcript/message.ts";
import { openingReply } from "../../core/transcript/transcript.ts";

// A client sends its whole history however small the view is, so its body can reach the proxy's limit. Even the agent's own
// compaction is refused then, so the user must hear of it in time.

const MB = 2 ** 20;
/** The first notice waits for the user to speak. Only the last one interrupts an agent that is at work. */
const SHARES = { whenUserSpeaks: 0.75, inAnyCase: 0.9 };

/**
 * Refuses a body whose text is past its limit. Gives the notice that is due, if the body is near that limit or its own.
 * A notice stays in the client's history, which is how it is given only once.
 */
export function checkSize(conversation: Conversation, bytes: number, bodyLimit: Limit): string | undefined {
  if (bytes < Math.min(bodyLimit.most, LIMITS.text.most) * SHARES.whenUserSpeaks) return undefined;
  const { messages, toolNames, held } = conversation;
  const media = sum(messages, ({ parts }) =>
    sum(parts, (part) => (part.kind === "media" && part.binary ? part.text.length : 0)),
  );
  refusePast(LIMITS.text, bytes - media);
  // A program with no tools is no agent, and has no user to read a notice.
  if (held || !toolNames.length) return undefined;

  const isText = (bytes - media) / LIMITS.text.most > bytes / bodyLimit.most;
  const [size, most] = isText ? [bytes - media, LIMITS.text.most] : [bytes, bodyLimit.most];
  const urgent = size >= most * SHARES.inAnyCase;
  if (!urgent && (size < most * SHARES.whenUserSpeaks || openingReply(messages, conversation.conventions)))
    return undefined;
  const opening = `leantail: this conversation is ${urgent ? "about to pass" : "nearing"} the ${formatCount(most / MB)} MB${isText ? " of text" : ""} that one request may hold.`;
  const told = messages.some(
    ({ role, parts }) => role === "assistant" && parts.some(({ text }) => text.startsWith(opening)),
  );
  if (told) return undefined;
  const raise = isText ? "" : `, or run "leantail config set limits.body_mb ${(most / MB) * 2}"`;
  return `${opening} The agent sends all ${formatCount(Math.round(size / MB))} MB of its history on every call, and past the limit even its own compaction is refused. Run the agent's /compact now, or start a new conversation${raise}. The model has not seen the last message yet: say "continue" to go on.`;
}
