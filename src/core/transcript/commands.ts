import type { Config } from "../../base/config/schema.ts";
import { isSentOnce } from "./conventions.ts";
import type { Conversation } from "./message.ts";
import { readTyped, type Typed } from "./owner.ts";
import type { TranscriptMessage } from "./transcript.ts";

/** A message by which the user steers one session. `argument` is a focus, or what to pin. */
export interface Command {
  name: "compress" | "status" | "off" | "on" | "pin" | "unpin";
  argument?: string;
}

// A command may be in quotes, because some agents quote an argument that has spaces. Only a note to pin may be long
// or have several lines. Any other such text is an ordinary message, even if it starts like a command.
const ONE_LINE = /^("?)(?:(?:\/|ctx:)(compress)(?:[ \t]+(\S.*?))?|ctx:(status|off|on))\1$/;
const PIN = /^("?)ctx:((?:un)?pin)(?:\s+(\S.*))?\1$/s;
const MOST_CHARACTERS = 1000;

/** Every reply that leantail gives to a command opens with its name. */
const OWN_REPLY = /^\s*leantail /;

function parseCommand(typed: string): Command | undefined {
  const trimmed = typed.trim();
  const match = PIN.exec(trimmed) ?? (trimmed.length > MOST_CHARACTERS ? null : ONE_LINE.exec(trimmed));
  return match ? { name: (match[2] ?? match[4]) as Command["name"], argument: match[3] } : undefined;
}

/** Whether this text was for leantail. One that the model answered was an ordinary message, whatever its form. */
export function wasCommand(text: string, { next, conventions }: TranscriptMessage): boolean {
  if (!parseCommand(conventions.unwrap(text).typed)) return false;
  return next?.role !== "assistant" || OWN_REPLY.test(next.parts[0]?.text ?? "");
}

export type FoundCommand = Command & Pick<Typed, "isOwners"> & { text: string };

/** The command in the newest message, and its whole text. One in an older message is ignored. */
export function findCommand(
  conversation: Conversation,
  { config }: { config: Pick<Config, "commands"> },
): FoundCommand | undefined {
  const { messages, conventions } = conversation;
  const newest = messages.findLast((message) => message.role !== "system" && !isSentOnce(message, conventions));
  const last = newest?.parts.findLast(({ kind, text }) => kind !== "text" || !text.startsWith("<system-reminder>"));
  // To tell the owner takes a pass over the history, which few messages need.
  if (!config.commands || newest?.role !== "user" || last?.kind !== "text" || !/ctx:|\/compress/.test(last.text))
    return undefined;
  const { typed, isOwners } = readTyped(conversation, newest, last.text);
  const command = parseCommand(typed);
  if (!command) return undefined;
  // Agents deliver the text of a skill that the model has asked for as if the user had typed it.
  const reply = messages.findLast(({ role }) => role === "assistant");
  const followsSkill = reply?.parts.some((part) => part.kind === "call" && conventions.toolKind(part.tool) === "skill");
  return followsSkill ? undefined : { ...command, text: last.text, isOwners };
}
