import type { Conversation } from "./message.ts";

// The command may be in quotes, because `opencode run` quotes an argument that has spaces. A text of several lines, or
// longer than `MOST_CHARACTERS`, is an ordinary message even if it starts like the command.
const COMMAND = /^("?)(?:\/|ctx:)compress(?:[ \t]+(\S.*?))?\1$/;
const MOST_CHARACTERS = 1000;

export function compressCommandIn(text: string): { focus?: string } | undefined {
  const match = text.length > MOST_CHARACTERS ? null : COMMAND.exec(text.trim());
  return match ? { focus: match[2] } : undefined;
}

/** The compress command in the user's newest message, if any. A command in an older message is ignored. */
export function findCompressCommand({ messages }: Conversation): { focus?: string } | undefined {
  const newest = messages.findLast(({ role }) => role !== "system");
  const last = newest?.parts.findLast(({ kind, text }) => kind !== "text" || !text.startsWith("<system-reminder>"));
  return newest?.role === "user" && last?.kind === "text" ? compressCommandIn(last.text) : undefined;
}
