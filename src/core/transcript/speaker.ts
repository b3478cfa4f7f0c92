import { wasCommand } from "./commands.ts";
import { remember } from "./notes.ts";
import { lastLasting, type Original, originalsIn, type Transcript, type TranscriptMessage } from "./transcript.ts";

/**
 * Who wrote a text in a user message. Agents put their own text there too: `context` is standing instruction, such as
 * an AGENTS.md or a skill, and `notice` is an event, such as a sub-agent's report.
 */
export type Speaker = "user" | "context" | "notice";

const OPENING_TAG = /^\s*<([\w-]{1,60})[ >]/;
const REMINDER_TAG = /^system[-_]reminder$/;

/** Undefined for anything but text in a user message. */
export function identifySpeaker(original: Original): Speaker | undefined {
  return original.part.kind === "text" && original.message.role === "user" ? speakerOf(original) : undefined;
}

const speakerOf = remember(readSpeaker, ({ message: { turn, next } }) => [turn, next?.role, next?.parts[0]?.text]);

function readSpeaker({ part: { text }, message }: Original): Speaker {
  const { match } = message.conventions;
  if (wasCommand(text, message) || match("notice", text) || match("sentOnce", text)) return "notice";
  if (match("context", text)) return "context";
  const tag = OPENING_TAG.exec(text)?.[1] ?? "";
  const isContext = match("contextTag", tag);
  // The text is the user's if it opens with none of the agents' tags, or if that tag never closes. It is also the
  // user's if there is text outside a reminder, since some agents put reminders and the user's words in one block.
  if (!(isContext || REMINDER_TAG.test(tag) || match("noticeTag", tag)) || !text.includes(`</${tag}>`)) return "user";
  const isReminder = tag.startsWith("system");
  if (isReminder && hasTextOutside(text, tag)) return "user";
  // The reminders that open a session hold the project's instructions.
  return isContext || (isReminder && message.turn === 0) ? "context" : "notice";
}

/** Whether there is no reply yet, and nothing but the agent's own context before the newest text. */
export function isLoneMessage({ messages, newestTurn }: Transcript): boolean {
  return (
    !newestTurn &&
    !originalsIn(messages.slice(0, lastLasting(messages) + 1))
      .slice(0, -1)
      .some((original) => identifySpeaker(original) === "user")
  );
}

function hasTextOutside(text: string, tag: string): boolean {
  return text.split(`</${tag}>`).some((piece) => piece.split(`<${tag}`, 1)[0]?.trim());
}

/** Whether the user spoke in this message. */
export const isRequest = ({ originals }: TranscriptMessage): boolean =>
  originals.some((original) => identifySpeaker(original) === "user");
