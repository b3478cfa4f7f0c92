import { withoutClocks } from "../../core/transcript/clocks.ts";
import { hashText } from "../../core/transcript/hash.ts";
import { findOwner } from "../../core/transcript/owner.ts";
import { lastLasting, originalsIn, type Transcript, type TranscriptMessage } from "../../core/transcript/transcript.ts";
import type { Trail, TrailEnd } from "../../store/rows.ts";

/** How many of a session's replies are remembered as seen to arrive. */
const MOST_LIVE = 48;

/** A request as its client sent it, with no hidden rounds. Sessions are told apart by this alone. */
export interface Path {
  transcript: Transcript;
  /** Those that the client's next request will have too. */
  messages: TranscriptMessage[];
  /** A hash of the system prompt, less any clock in it. */
  system: string;
}

export function readPath(transcript: Transcript): Path {
  return {
    transcript,
    messages: transcript.messages.slice(0, lastLasting(transcript.messages) + 1),
    system: hashText(withoutClocks(transcript.conversation.system.join("\n"))),
  };
}

/** Whether the path repeats the whole of a session's last request, but for clocks. */
export const passesThrough = ({ messages }: Path, { length, tip }: TrailEnd): boolean =>
  messages[length - 1]?.tip === tip;

export const repeatsExactly = ({ messages }: Path, { length, node }: TrailEnd): boolean =>
  messages[length - 1]?.node === node;

export const keyOfReply = ({ sketch }: TranscriptMessage): string => sketch.slice(-12);

/** The replies that were seen to arrive, with the first one from this index on. */
export function addLiveReply({ messages }: Path, live: string[], from: number): string[] {
  const reply = messages.slice(from).find(({ role }) => role === "assistant");
  return reply ? [...live, keyOfReply(reply)].slice(-MOST_LIVE) : live;
}

/** A text with a clock in it is unlike any other, and still proves nothing. */
export function guessOwnText({ messages }: Path): string | undefined {
  return originalsIn(messages.slice(-1)).findLast(
    ({ part }) => part.kind !== "text" || withoutClocks(part.text) === part.text,
  )?.hash;
}

/** What a session has learnt from its earlier requests. */
export type Learnt = Omit<TrailEnd, "tip" | "node" | "length" | "system" | "prompts">;

const listPrompts = ({ transcript }: Path): string[] => transcript.conversation.system.map(hashText);

/** Whether the path begins with the session's last request, and has its system prompt, to the letter. */
export const isExact = (path: Path, trail: TrailEnd): boolean =>
  repeatsExactly(path, trail) && trail.prompts.join() === listPrompts(path).join();

/**
 * What looks like a clock may be a stranger's date or number. Such a text is closed to the model once it is replaced, but
 * a hidden round may have quoted it.
 */
export const mayIgnoreClocks = (path: Path, trail: TrailEnd): boolean => !trail.searched || isExact(path, trail);

export function writeTrail(path: Path, learnt: Learnt, sketchedFrom = 0): Trail {
  const { messages, system } = path;
  const { tip = "", node = "" } = messages.at(-1) ?? {};
  return {
    ...learnt,
    tip,
    node,
    length: messages.length,
    system,
    prompts: listPrompts(path),
    sketches: messages
      .slice(sketchedFrom)
      .map(({ sketch }) => sketch)
      .join(" "),
  };
}

/** The trail of a session that begins with this request. */
export const startTrail = (path: Path, id: string, learnt?: Partial<Learnt>): Trail =>
  writeTrail(path, {
    line: id,
    kin: id,
    live: [],
    own: guessOwnText(path),
    owner: findOwner(path.transcript.conversation),
    ...learnt,
  });
