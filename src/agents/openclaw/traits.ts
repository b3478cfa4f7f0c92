import { asObject, asString, type JsonObject, tryParse } from "../../base/json.ts";
import type { Traits } from "../../core/traits.ts";
import { type Chat, isSentOnce, type Unwrapped } from "../../core/transcript/conventions.ts";
import type { Conversation, Message } from "../../core/transcript/message.ts";

// What OpenClaw adds to the requests that it sends.

const TIME_STAMP = /^\[(\w{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]{0,40})\] /;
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
const INTERNAL = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>(?:[\\s\\S]*<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|[\\s\\S]*)";

/** `typed` is without the time and the facts before it, and without the line about the host after it. */
interface Envelope extends Unwrapped {
  isGroup: boolean;
}

function identify(sender: unknown): string | undefined {
  const { id, e164, username, name, label } = asObject(sender);
  return asString(id ?? e164 ?? username ?? name ?? label ?? sender) || undefined;
}

function readEnvelope(text: string): Envelope {
  let typed = text.replace(TIME_STAMP, "");
  const blocks = new Map<string | undefined, JsonObject>();
  // The host writes each block once, so a second of its kind was typed.
  for (let block = INFO_BLOCK.exec(typed); block && !blocks.has(block[1]); block = INFO_BLOCK.exec(typed)) {
    blocks.set(block[1], asObject(tryParse(block[2] ?? "")));
    typed = typed.slice(block[0].length);
  }
  const sent = (TIME_STAMP.exec(text) ?? TIME_STAMP.exec(typed))?.[1];
  if (blocks.size) typed = typed.replace(TIME_STAMP, "");
  const info = blocks.get("Conversation info") ?? {};
  return {
    typed: typed === text ? text : typed.replace(RUNTIME_LINE, ""),
    sender: identify(info.sender_id ?? info.sender ?? blocks.get("Sender")),
    name: asString(asObject(info.sender).name ?? info.sender ?? blocks.get("Sender")?.name) || undefined,
    sent: sent ?? (asString(info.timestamp) || undefined),
    isGroup: info.is_group_chat === true,
  };
}

function readTransientInfo({ messages, conventions }: Conversation): Envelope | undefined {
  const last = messages.findLast(({ role }) => role !== "system");
  const text = last && isSentOnce(last, conventions) ? (last.parts[0]?.text ?? "") : "";
  const found = TRANSIENT_INFO.exec(text);
  if (!found) return undefined;
  return readEnvelope(found[0].startsWith('"') ? asString(tryParse(found[0])) : text.slice(found.index));
}

/** What the host says of the chat, and of who sent its newest message. */
function readChat(conversation: Conversation): Chat | undefined {
  const system = conversation.system.join("\n");
  const type = CHAT_TYPE.exec(system)?.[1];
  const current = readTransientInfo(conversation);
  const saysGroup = ({ role, parts }: Message) => role === "user" && readEnvelope(parts[0]?.text ?? "").isGroup;
  const isGroup = (type && type !== "direct") || current?.isGroup || conversation.messages.some(saysGroup);
  const kind = isGroup ? "group" : type ? "direct" : undefined;
  const listed = LISTED.exec(system)?.[1]?.split(", ");
  return (kind || listed || current) && { kind, listed, currentSender: current?.sender };
}

/**
 * Its id for the chat. On Messages that is in the system prompt. On Chat Completions it is the label of a header, with a
 * counter after it.
 */
function readLabel(system: string[], label: string | undefined): string | undefined {
  if (!system[0]?.slice(0, 200).includes("running inside OpenClaw")) return undefined;
  return label?.replace(/:\d+$/, "") ?? Array.from(system.join("\n").matchAll(SESSION_ID)).at(-1)?.[1];
}

export const openclawTraits: Traits = {
  name: "openclaw",
  wrappings: { before: [/^(?=Command still running \(session (?<running>[\w-]{1,60}))/] },
  frames: {
    sentOnce: /^<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>/,
    agent: new RegExp(
      `^\\[Inter-session message\\][\\s\\S]*|^(?=<<<[\\s\\S]{0,1000}\\[Internal task completion event\\])${INTERNAL}`,
    ),
    aside: new RegExp(`^${INTERNAL}|^Untrusted context \\([^\\n]{1,100}\\):\\s*(?=<)`),
    // Events since the last turn, such as the end of a command, with its output.
    notice: /^(?:System(?: \(untrusted\))?: \[[^\]\n]*\d:\d\d.*\n*(?:System(?: \(untrusted\))?: .*\n*)*)/,
    reporter:
      /(?:^\[Inter-session message\] sourceSession=|\[Internal task completion event\][\s\S]{0,500}?\ntask: )(.{1,200}?)(?: source\w+=|\r?\n)/,
    report: /<<<BEGIN_UNTRUSTED_CHILD_RESULT>>>([\s\S]*?)(?:<<<END_UNTRUSTED_CHILD_RESULT>>>|$)/,
  },
  unwrap(text) {
    const envelope = readEnvelope(text);
    return envelope.typed === text ? undefined : envelope;
  },
  readChat,
  readLabel,
};
