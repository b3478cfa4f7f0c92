import type { Conversation, Message } from "./message.ts";

// What OpenClaw adds to the requests that it sends.

const CONTEXT_MARK = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>";
const TIME_STAMP = /^\[\w{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,40}\] /;
const RUNTIME_LINE = /\n\nRuntime: agent=[^\n]*$/;
const SESSION_ID = /^Runtime: agent=[^\n]{0,500}?\| sessionId=([^\s|]+)/gm;

export const isPassingText = (text: string): boolean => text.startsWith(CONTEXT_MARK);

/** Whether this is the message of current context that ends each of its requests, and that the next one drops. */
export const isPassing = ({ role, parts }: Message): boolean =>
  role === "user" && parts.length > 0 && parts.every(({ kind, text }) => kind === "text" && isPassingText(text));

/** What the user typed, without the time before it and the line about the host after it. */
export const withoutEnvelope = (text: string): string =>
  TIME_STAMP.test(text) ? text.replace(TIME_STAMP, "").replace(RUNTIME_LINE, "") : text;

/**
 * Its id for the chat. On Messages that is in the system prompt. On Chat Completions it is the label of a header, with a
 * counter after it.
 */
export function nameOpenClawChat({ system }: Conversation, label: string | undefined): string | undefined {
  if (!system[0]?.slice(0, 200).includes("running inside OpenClaw")) return label;
  return label?.replace(/:\d+$/, "") ?? Array.from(system.join("\n").matchAll(SESSION_ID)).at(-1)?.[1];
}
