import type { Conversation } from "./message.ts";

// `opencode run` puts quotes around an argument that has spaces. A longer text is a message that only starts this way.
const COMMAND = /^("?)(?:\/|ctx:)compress(?:[ \t]+(\S.*?))?\1$/;
const MOST_CHARACTERS = 1000;

export function compressCommandIn(text: string): { focus?: string } | undefined {
  const match = text.length > MOST_CHARACTERS ? null : COMMAND.exec(text.trim());
  return match ? { focus: match[2] } : undefined;
}

/** Set where the user's newest words ask to compress. The command stays in later history, where it does nothing. */
export function compressCommandOf({ messages }: Conversation): { focus?: string } | undefined {
  const newest = messages.findLast(({ role }) => role !== "system");
  const last = newest?.parts.findLast(({ kind, text }) => kind !== "text" || !text.startsWith("<system-reminder>"));
  return newest?.role === "user" && last?.kind === "text" ? compressCommandIn(last.text) : undefined;
}
