import { DefaultChatTransport, readUIMessageStream } from "ai";
import { prose } from "./payloads.ts";

// The users of examples/chat-server.mjs, and the script that stands in for its model.

const telling = (secret) => `The marmalade locker opens with ${secret} this week.`;
export const QUESTION = "What does the marmalade locker open with?";
export const REQUEST_TO_SEARCH = "Please look it up.";
const ECHO = "\nSeen: ";

/** It has no digit, or a summary would keep it as a name. */
export const secretOf = (user) => `zq${user.replace(/\d/g, (digit) => "abcdefghij"[digit])}secret`;
const secretsIn = (text) => [...new Set(text.match(/zq\w+?secret/g))];
const message = (role, text) => ({ id: "", role, parts: [{ type: "text", text }] });
export const smallTalk = (turn) => `Tell me more about step ${turn} of the plan.`;

/** A chat so far. All users say the same, but for a secret in the middle of a log that each has pasted. */
export function chatOf(user, turns) {
  const log = (label) =>
    Array.from({ length: 40 }, (_, line) => `2026-01-01 10:00:${line + 10} INFO ${label} job ${line} done`);
  const paste = ["Here is the log.", "```", ...log("early"), telling(secretOf(user)), ...log("late"), "```"].join("\n");
  return Array.from({ length: turns }, (_, turn) => [
    message("user", turn === 1 ? paste : smallTalk(turn)),
    message("assistant", prose(`step ${turn}`, 30)),
  ]).flat();
}

/** It searches when it is asked to and can. Otherwise it talks, and ends with every secret in its prompt. */
export function replyTo({ messages, tools }) {
  if (tools?.length && JSON.stringify(messages.at(-1)).includes(`"text":"${REQUEST_TO_SEARCH}`))
    return { calls: [{ tool: "session_search", input: { query: "marmalade locker" } }] };
  return {
    text: prose(`reply ${JSON.stringify(messages).length % 97}`, 30) + ECHO + secretsIn(JSON.stringify(messages)),
  };
}

/** Sends a message as `useChat` does. Gives the longer chat, which is without the echo, and the secrets that the model saw. */
export async function say(url, { user, id, messages }, text) {
  const sent = [...messages, message("user", text)];
  const transport = new DefaultChatTransport({ api: `${url}/api/chat`, headers: { "x-user": user } });
  const stream = await transport.sendMessages({ chatId: id, messages: sent, trigger: "submit-message" });
  let reply;
  for await (reply of readUIMessageStream({ stream, terminateOnError: true }));
  const last = reply?.parts.at(-1);
  const [words, echo] = last?.text?.split(ECHO) ?? [];
  if (echo === undefined) throw new Error("the reply broke off");
  const calls = reply.parts.filter(({ type }) => type === "step-start").length;
  const kept = { ...reply, parts: reply.parts.with(-1, { ...last, text: words }) };
  return { messages: [...sent, kept], seen: secretsIn(echo), calls };
}
