import { wasCommand } from "./commands.ts";
import { remember } from "./notes.ts";
import { isTransientText } from "./openclaw.ts";
import { lastLasting, type Original, originalsIn, type Transcript, type TranscriptMessage } from "./transcript.ts";

/**
 * Who wrote a text in a user message. Agents put their own text there too: `context` is standing instruction, such as
 * an AGENTS.md or a skill, and `notice` is an event, such as a sub-agent's report.
 */
export type Speaker = "user" | "context" | "notice";

const HOST_TAG =
  /^\s*<(system[-_]reminder|environment_(?:context|details)|session_context|user_instructions|skill|turn_aborted|user_shell_command|returncode|local-command-\w+|bash-std\w+|ide_\w+|[\w-]{1,30}[-_](?:notification|event))[ >]/;
// What Claude Code puts in front of our slash command's text.
const COMPRESS_ECHO = /^<command-message>(leantail:)?compress</;
const CONTEXT_TAG = /^(environment_context|session_context|user_instructions|skill)$/;
const CONTEXT_OPENING = /^\s*(# AGENTS\.md instructions|Base directory for this skill:)/;

/** Undefined for anything but text in a user message. */
export function identifySpeaker(original: Original): Speaker | undefined {
  return original.part.kind === "text" && original.message.role === "user" ? speakerOf(original) : undefined;
}

const speakerOf = remember(readSpeaker, ({ message: { turn, next } }) => [turn, next?.role, next?.parts[0]?.text]);

function readSpeaker({ part, message }: Original): Speaker {
  if (wasCommand(part.text, message.next) || COMPRESS_ECHO.test(part.text) || isTransientText(part.text))
    return "notice";
  if (CONTEXT_OPENING.test(part.text)) return "context";
  const tag = HOST_TAG.exec(part.text)?.[1];
  // The text is the user's if it opens with none of the agents' tags, or if that tag never closes. It is also the
  // user's if there is text outside a reminder, since some agents put reminders and the user's words in one block.
  if (!tag || !part.text.includes(`</${tag}>`) || (tag.startsWith("system") && hasTextOutside(part.text, tag)))
    return "user";
  // The reminders that open a session hold the project's instructions.
  return CONTEXT_TAG.test(tag) || (tag.startsWith("system") && message.turn === 0) ? "context" : "notice";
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
