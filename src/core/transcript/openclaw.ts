import { asObject, asString, type JsonObject, tryParse } from "../../base/json.ts";
import { withoutTimeStamp } from "./clocks.ts";
import type { Conversation, Message } from "./message.ts";

// What OpenClaw adds to the requests that it sends.

const CONTEXT_MARK = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>";
const RUNTIME_LINE = /\n\nRuntime: agent=[^\n]*$/;
const SESSION_ID = /^Runtime: agent=[^\n]{0,500}?\| sessionId=([^\s|]+)/gm;
/** A block of facts about a message. Older versions mark it as untrusted, and give the sender a block of their own. */
const INFO_BLOCK =
  /^(Conversation info|Sender)(?:: ⟦openclaw:ctx⟧| \(untrusted metadata\):)\n```json\n(.{1,20000}?)\n```\n*/s;
const CHAT_TYPE = /"schema": ?"openclaw\.inbound_meta\.v\d+",[^{}]{0,2000}?"chat_type": ?"(\w+)"/;
/** The senders that `commands.ownerAllowFrom` names. The host warns that one of them need not be the owner. */
const LISTED = /^(?:Allowlisted senders|Authorized senders|Owner numbers): ([^\n]{1,2000}?)\. /m;
/** In the transient message the block stands as it is, or inside a JSON string. */
const TRANSIENT_INFO = /^"?Conversation info: ⟦openclaw:ctx⟧.*$/m;

export const isTransientText = (text: string): boolean => text.startsWith(CONTEXT_MARK);

/** Whether this is the message of current context that ends each of its requests, and that the next one drops. */
export const isTransient = ({ role, parts }: Message): boolean =>
  role === "user" && parts.length > 0 && parts.every(({ kind, text }) => kind === "text" && isTransientText(text));

interface Envelope {
  /** What the user typed, without the time and the facts before it and the line about the host after it. */
  typed: string;
  sender?: string;
  isGroup: boolean;
}

function identify(sender: unknown): string | undefined {
  const { id, e164, username, name, label } = asObject(sender);
  return asString(id ?? e164 ?? username ?? name ?? label ?? sender) || undefined;
}

export function readEnvelope(text: string): Envelope {
  let typed = withoutTimeStamp(text);
  const blocks = new Map<string | undefined, JsonObject>();
  // The host writes each block once, so a second of its kind was typed.
  for (let block = INFO_BLOCK.exec(typed); block && !blocks.has(block[1]); block = INFO_BLOCK.exec(typed)) {
    blocks.set(block[1], asObject(tryParse(block[2] ?? "")));
    typed = typed.slice(block[0].length);
  }
  if (blocks.size) typed = withoutTimeStamp(typed);
  const info = blocks.get("Conversation info") ?? {};
  return {
    typed: typed === text ? text : typed.replace(RUNTIME_LINE, ""),
    sender: identify(info.sender_id ?? info.sender ?? blocks.get("Sender")),
    isGroup: info.is_group_chat === true,
  };
}

function readTransientInfo({ messages }: Conversation): Envelope | undefined {
  const last = messages.findLast(({ role }) => role !== "system");
  const text = last && isTransient(last) ? (last.parts[0]?.text ?? "") : "";
  const found = TRANSIENT_INFO.exec(text);
  if (!found) return undefined;
  return readEnvelope(found[0].startsWith('"') ? asString(tryParse(found[0])) : text.slice(found.index));
}

/** What the host says of the chat, and of who sent its newest message. */
export function describeOpenClawChat(conversation: Conversation): {
  kind?: "direct" | "group";
  listed?: string[];
  currentSender?: string;
} {
  const system = conversation.system.join("\n");
  const type = CHAT_TYPE.exec(system)?.[1];
  const current = readTransientInfo(conversation);
  const saysGroup = ({ role, parts }: Message) => role === "user" && readEnvelope(parts[0]?.text ?? "").isGroup;
  const isGroup = (type && type !== "direct") || current?.isGroup || conversation.messages.some(saysGroup);
  return {
    kind: isGroup ? "group" : type ? "direct" : undefined,
    listed: LISTED.exec(system)?.[1]?.split(", "),
    currentSender: current?.sender,
  };
}

/**
 * Its id for the chat. On Messages that is in the system prompt. On Chat Completions it is the label of a header, with a
 * counter after it.
 */
export function nameOpenClawChat({ system }: Conversation, label: string | undefined): string | undefined {
  if (!system[0]?.slice(0, 200).includes("running inside OpenClaw")) return label;
  return label?.replace(/:\d+$/, "") ?? Array.from(system.join("\n").matchAll(SESSION_ID)).at(-1)?.[1];
}
