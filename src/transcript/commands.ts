import type { Conversation } from "./message.ts";
import { isPassing, withoutEnvelope } from "./openclaw.ts";
import { instructionKind } from "./tool-kinds.ts";

/** A message by which the user steers one session. `argument` is a focus, or what to pin. */
export interface Command {
  name: "compress" | "status" | "off" | "on" | "pin" | "unpin";
  argument?: string;
}

// A command may be in quotes, because `opencode run` quotes an argument that has spaces. Only a note to pin may be long
// or have several lines. Any other such text is an ordinary message, even if it starts like a command.
const ONE_LINE = /^("?)(?:(?:\/|ctx:)(compress)(?:[ \t]+(\S.*?))?|ctx:(status|off|on))\1$/;
const PIN = /^("?)ctx:((?:un)?pin)(?:\s+(\S.*))?\1$/s;
const MOST_CHARACTERS = 1000;

export function commandIn(text: string): Command | undefined {
  const trimmed = withoutEnvelope(text).trim();
  const match = PIN.exec(trimmed) ?? (trimmed.length > MOST_CHARACTERS ? null : ONE_LINE.exec(trimmed));
  return match ? { name: (match[2] ?? match[4]) as Command["name"], argument: match[3] } : undefined;
}

/** The command in the user's newest message, if any, and its whole text. A command in an older message is ignored. */
export function findCommand({ messages }: Conversation): (Command & { text: string }) | undefined {
  const newest = messages.findLast((message) => message.role !== "system" && !isPassing(message));
  const last = newest?.parts.findLast(({ kind, text }) => kind !== "text" || !text.startsWith("<system-reminder>"));
  const command = newest?.role === "user" && last?.kind === "text" && commandIn(last.text);
  if (!command) return undefined;
  // Agents deliver the text of a skill that the model has asked for as if the user had typed it.
  const reply = messages.findLast(({ role }) => role === "assistant");
  const followsSkill = reply?.parts.some((part) => part.kind === "call" && instructionKind(part.tool) === "skill");
  return followsSkill ? undefined : { ...command, text: last.text };
}
