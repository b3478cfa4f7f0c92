import type { Conventions } from "../../core/transcript/conventions.ts";
import { namesSecretFile } from "../../core/transcript/secret-files.ts";
import { senderOf, stretchesIn } from "../../core/transcript/speaker.ts";
import { type Speaker, splitText } from "../../core/transcript/split-text.ts";
import type { Original, Transcript } from "../../core/transcript/transcript.ts";
import { isEcho } from "../../store/index/passages.ts";
import type { FoundOriginal } from "../../store/store.ts";
import type { Reach } from "../reach/reach.ts";

/** Text that leantail wrote, or that someone copied from it: a summary, or a passage of a reminder. */
const OWN_TEXT =
  /^<history_summary|^\[leantail found these|<(?:user_message|assistant_text|tool_text) [^<>]{0,400}id="r_/m;

/** Hosts write the user's slash commands so. */
const TAGGED_LINE = /^<([\w-]{1,40})>.*<\/\1>$/;

/** A stored original, as a reminder may use it. */
export interface Source {
  /** Unset where the request does not hold it, as after the agent's own compaction. */
  inRequest?: Original;
  sender?: string;
  /** It is from a session that was handed over, and so may have been meant for another provider. */
  isHanded?: boolean;
  /** Who wrote these characters. Undefined for a host's frames, which are never repeated. */
  speakerOf(start: number, end: number): "user" | "assistant" | "tool" | undefined;
}

const REPEATED_AS: Partial<Record<Speaker, "user" | "tool">> = {
  user: "user",
  agent: "tool",
  tool: "tool",
  unsure: "tool",
};

/** Undefined for an original that no reminder may draw on. */
export function readSource(
  stored: FoundOriginal,
  { transcript, conventions, reach }: { transcript: Transcript; conventions: Conventions; reach: Reach },
): Source | undefined {
  const { kind, text, target, mediaType } = stored;
  if (mediaType || isEcho(stored) || kind === "media" || kind === "other" || OWN_TEXT.test(text)) return undefined;
  // Any line of such a file may be a secret.
  if (namesSecretFile(target)) return undefined;
  const inRequest = findInRequest(transcript, stored);
  const split = inRequest || kind !== "user" ? undefined : splitText(text, conventions);
  const stretches = inRequest ? stretchesIn(inRequest) : (split?.stretches ?? []);
  // A sub-agent's task was written by a model, and its replies are another's.
  const isDelegated = !inRequest && reach.subAgentIds?.includes(stored.sessionId);
  if (kind !== "user" && !stretches.length)
    return { inRequest, speakerOf: () => (kind === "assistant" && !isDelegated ? kind : "tool") };

  let from = 0;
  const placed = stretches.flatMap(({ speaker, text: own }) => {
    const start = text.indexOf(own, from);
    if (start < 0) return [];
    from = start + own.length;
    return [{ speaker, start, end: from }];
  });
  return {
    inRequest,
    isHanded: reach.handedIds?.includes(stored.sessionId),
    sender: inRequest ? senderOf(inRequest) : (split?.envelope?.name ?? split?.envelope?.sender),
    speakerOf(start, end) {
      const within = placed.find((one) => one.start <= start && end <= one.end);
      if (TAGGED_LINE.test(text.slice(start, end))) return undefined;
      const speaker = within && REPEATED_AS[within.speaker];
      return speaker && isDelegated ? "tool" : speaker;
    },
  };
}

function findInRequest({ messages }: Transcript, { hash, message }: FoundOriginal): Original | undefined {
  let [low, high] = [0, messages.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((messages[middle]?.number ?? 0) < message) low = middle + 1;
    else high = middle;
  }
  return messages[low]?.originals.find((original) => original.hash === hash);
}
