import { asArray, asObject, asString, isObject, type JsonObject, omit } from "../../base/json.ts";
import { flatMap } from "../../base/lists.ts";
import { oncePerValue } from "../../base/once-per-value.ts";
import { resumingList } from "../../base/resuming-fold.ts";
import type { KeptMessage, Message, Part, Role } from "../../core/transcript/message.ts";
import type { Codec } from "../codec.ts";
import { cacheAskedBy, describeMarks, lastCacheMark } from "../shared/cache-marks.ts";
import { droppedKeys, readCall, readJsonCall, withoutMembers } from "../shared/calls.ts";
import { type Dialect, editContent, editResult, opaqueText, readContent, readResult } from "../shared/content.ts";
import { STORED_FIELDS } from "../shared/fields.ts";
import { placeMessage, spliceHistory, splitSystem, summaryMessages } from "../shared/history.ts";
import { readMedia, readSettings, readUsage } from "../shared/openai.ts";
import { IMAGES } from "../shared/recall-media.ts";
import { withReminderBlocks } from "../shared/reminders.ts";

// Where compatible servers, gateways and Hermes put thinking.
const THINKING_KEYS = [
  "reasoning_content",
  "reasoning",
  "reasoning_details",
  "thinking_blocks",
  "anthropic_content_blocks",
];
const ROLES = new Map<unknown, Role>([
  ["system", "system"],
  ["developer", "system"],
  ["assistant", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
]);

export const roleOf = ({ role }: JsonObject): Role => ROLES.get(role) ?? "user";

const dialect: Dialect = { textType: "text", readMedia };

function readToolCall(value: unknown, block: number): Part[] {
  const call = asObject(value);
  const { name, input, arguments: given } = asObject(call.custom ?? call.function);
  const site = { id: asString(call.id), tool: asString(name), block };
  if (call.custom) return readCall({ input }, site);
  return isObject(given) ? readCall(given, { ...site, fixed: true }) : readJsonCall(asString(given), site);
}

function readParts(item: JsonObject, role: Role): Part[] {
  if (role === "tool") {
    return readResult(
      item.content,
      { id: asString(item.tool_call_id ?? item.name), isError: false, block: 0 },
      dialect,
    );
  }
  const parts = [...readContent(item.content, dialect), ...flatMap(asArray(item.tool_calls), readToolCall)];
  if (item.function_call) {
    const { name, arguments: given } = asObject(item.function_call);
    parts.push(...readJsonCall(asString(given), { id: asString(name), tool: asString(name), block: 0, fixed: true }));
  }
  if (typeof item.refusal === "string") parts.push({ kind: "text", text: item.refusal, block: 0 });
  if (item.audio) parts.push({ kind: "other", text: opaqueText(item.audio), block: 0 });
  return parts;
}

const readItem = oncePerValue((value): Message => {
  const item = asObject(value);
  const role = roleOf(item);
  const text = asString(item.reasoning_content ?? item.reasoning);
  const signed = item.reasoning_details ?? item.thinking_blocks;
  const thinking = text || signed ? { text, signature: opaqueText(signed) } : undefined;
  const sender = (role === "user" && asString(item.name)) || undefined;
  return { role, sender, position: 0, items: [value], parts: readParts(item, role), thinking };
});

const readMessages = resumingList((values, start) =>
  values.map((value, offset) => placeMessage(readItem(value), start + offset)),
);

function writeToolCall(value: unknown, keys: string[]): unknown {
  if (!keys.length) return value;
  const call = asObject(value);
  // A custom tool has one argument, which the provider requires.
  if (call.custom) return { ...call, custom: { ...asObject(call.custom), input: "" } };
  const given = asObject(call.function);
  return { ...call, function: { ...given, arguments: withoutMembers(asString(given.arguments), keys) } };
}

function writeMessage({ message, edits, dropThinking }: KeptMessage): unknown {
  if (!edits.length && !dropThinking) return message.items[0];
  const item = omit(asObject(message.items[0]), dropThinking ? THINKING_KEYS : []);
  if (message.role === "tool") return { ...item, content: editResult(item.content, edits, dialect) };
  if (edits.some(({ part }) => part.kind === "media")) item.content = editContent(item.content, edits, dialect);
  if (Array.isArray(item.tool_calls)) {
    item.tool_calls = item.tool_calls.map((call, block) => writeToolCall(call, droppedKeys(edits, block)));
  }
  return item;
}

export const requests: Codec = {
  historyKey: "messages",
  storedFields: STORED_FIELDS,
  read(request) {
    const [settings, items] = [readSettings(request), asArray(request.messages)];
    // Gateways take Anthropic's cache marks in this format.
    const mark = request.cache_control ?? lastCacheMark(items);
    const { system, messages } = splitSystem(readMessages(items));
    const inHistory = mark && (request.cache_control ?? lastCacheMark(items.slice(items.length - messages.length)));
    return {
      ...settings,
      system,
      messages,
      recallMedia: IMAGES,
      cache: settings.cache ?? cacheAskedBy(mark),
      hidesCacheWrites: true,
      marks: describeMarks(inHistory, mark, "none seen"),
    };
  },
  write(request, conversation, rewrite) {
    const kept = rewrite.kept.map((one) => withReminderBlocks(writeMessage(one), one.reminders));
    const view = [...summaryMessages(conversation, rewrite, "text"), ...kept];
    return { ...request, messages: spliceHistory(request.messages, conversation, view) };
  },
  readUsage,
};
