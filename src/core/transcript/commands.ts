import { distance } from "fastest-levenshtein";
import type { Config } from "../../base/config/schema.ts";
import { isSentOnce } from "./conventions.ts";
import type { Conversation } from "./message.ts";
import { isHostsText, readTyped, type Typed } from "./owner.ts";
import type { TranscriptMessage } from "./transcript.ts";

/** What each command takes, and what it does. */
export const COMMANDS = {
  status: { takes: "", does: "gives this session's mode, size, saving and pins" },
  compress: { takes: "[FOCUS]", does: "compacts it now" },
  off: { takes: "", does: "restores the originals, and stops cutting" },
  on: { takes: "", does: "cuts again" },
  pin: { takes: "WHAT", does: "keeps a file, a handle or a note in view" },
  unpin: { takes: "WHAT", does: "lets it go" },
  help: { takes: "", does: "gives this list" },
};

/** A message by which the user steers one session. `argument` is a focus, or what to pin. */
export interface Command {
  name: keyof typeof COMMANDS | "mistyped";
  argument?: string;
}

// A command may be in quotes, because some agents quote an argument that has spaces. Only a note to pin may be long
// or have several lines. Any other long text is an ordinary message, even if it starts like a command.
const ONE_LINE = /^("?)(?:(?:\/|ctx:)(compress)(?:[ \t]+(\S.*?))?|ctx:(status|off|on|help))\1$/;
const PIN = /^("?)ctx:((?:un)?pin)(?:\s+(\S.*))?\1$/s;
const ATTEMPT = /^("?)ctx:([ \t]*)([a-z?-]*)[.!]?([ \t].*?)?\1$/i;
const MOST_CHARACTERS = 1000;

/** Every reply that leantail gives to a command opens with its name. */
const OWN_REPLY = /^\s*leantail /;

const sortLetters = (word: string) => [...word].sort().join("");

/** Whether a word is a command's name, but for a slip of the keys or another ending. */
const isLike = (word: string, name: string) =>
  word[0] === name[0] &&
  (distance(word, name) <= 1 || sortLetters(word) === sortLetters(name) || word.startsWith(name.slice(0, 4)));

/** Whether a line that is no command was meant as one. People also open a remark on their context with "ctx:". */
function isMistyped(line: string): boolean {
  const [isAttempt, , gap, typed = "", rest = ""] = ATTEMPT.exec(line) ?? [];
  if (!isAttempt) return false;
  const [word, more] = [typed.toLowerCase(), rest.match(/\S+/g)?.length ?? 0];
  const commands = Object.entries(COMMANDS);
  if (gap) return commands.some(([name, { takes }]) => name === word && more <= (takes ? 1 : 0));
  return more <= 1 || commands.some(([name, { takes }]) => takes && isLike(word, name));
}

function parseCommand(typed: string): Command | undefined {
  const trimmed = typed.trim();
  const line = trimmed.length > MOST_CHARACTERS ? "" : trimmed;
  const match = PIN.exec(trimmed) ?? ONE_LINE.exec(line);
  if (match) return { name: (match[2] ?? match[4]) as Command["name"], argument: match[3] };
  return isMistyped(line) ? { name: "mistyped" } : undefined;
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
  const last = newest?.parts.findLast(({ kind, text }) => kind !== "text" || !isHostsText(text, conversation));
  // To tell the owner takes a pass over the history, which few messages need.
  if (!config.commands || newest?.role !== "user" || last?.kind !== "text" || !/ctx:|\/compress/i.test(last.text))
    return undefined;
  const { typed, isOwners } = readTyped(conversation, newest, last.text);
  const command = parseCommand(typed);
  if (!command) return undefined;
  // Agents deliver the text of a skill that the model has asked for as if the user had typed it.
  const reply = messages.findLast(({ role }) => role === "assistant");
  const followsSkill = reply?.parts.some((part) => part.kind === "call" && conventions.toolKind(part.tool) === "skill");
  return followsSkill ? undefined : { ...command, text: last.text, isOwners };
}
