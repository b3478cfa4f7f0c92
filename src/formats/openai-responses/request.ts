import { toPlainNumber } from "../../base/exact-json.ts";
import { asObject, asObjects, asString, type JsonObject, omit } from "../../base/json.ts";
import { flatMap } from "../../base/lists.ts";
import { oncePerValue } from "../../base/once-per-value.ts";
import { resumingFold } from "../../base/resuming-fold.ts";
import type { KeptMessage, Message, Part, PartEdit, Role, WireConversation } from "../../core/transcript/message.ts";
import type { Codec } from "../codec.ts";
import { droppedKeys, readCall, readJsonCall, withoutMembers } from "../shared/calls.ts";
import { type Dialect, editContent, editResult, opaqueText, readContent, readResult } from "../shared/content.ts";
import { STORED_FIELDS } from "../shared/fields.ts";
import { spliceHistory, splitSystem, summaryMessages, toItems } from "../shared/history.ts";
import {
  editShellRuns,
  listToolNames,
  readMedia,
  readSettings,
  readUsage,
  withBlankScreenshot,
} from "../shared/openai.ts";
import { IMAGES_AND_PDF } from "../shared/recall-media.ts";
import { withReminderBlocks } from "../shared/reminders.ts";

const STANDING_STATE = new Set(["additional_tools", "configuration_update", "compaction"]);
const TURN_STATE = new Set(["tool_search_call", "tool_search_output", "mcp_list_tools"]);
const TEXT_OUTPUTS = /^(function|custom_tool|local_shell|apply_patch|video_read)_call_output$/;

const dialect: Dialect = { textType: "input_text", readMedia };

const itemType = (item: JsonObject) => asString(item.type) || (item.role ? "message" : "item_reference");

export function itemRole(item: JsonObject): Role {
  const type = itemType(item);
  if (STANDING_STATE.has(type) || item.role === "system" || item.role === "developer") return "system";
  if (item.role === "user" || item.role === "assistant") return item.role;
  return /_call$|^(program|mcp_list_tools|mcp_approval_request)$/.test(type) ? "assistant" : "tool";
}

function readCallItem(item: JsonObject, type: string): Part[] | undefined {
  const server = item.server_label ? `mcp__${asString(item.server_label)}` : asString(item.namespace);
  const name = asString(item.name) || type.replace(/_call$/, "");
  const site = { id: asString(item.call_id ?? item.id), tool: server ? `${server}__${name}` : name, block: 0 };
  if (type === "function_call") return readJsonCall(asString(item.arguments), site);
  if (type === "custom_tool_call") return readCall({ input: item.input }, site);
  if (type === "apply_patch_call") return readCall(asObject(item.operation), site);
  if (type === "mcp_approval_request") return readJsonCall(asString(item.arguments), { ...site, fixed: true });
  if (type === "mcp_call") {
    // It is the second answer to its approval request, which must stay for as long as it does.
    const id = asString(item.approval_request_id ?? item.id);
    const result = { id, isError: Boolean(item.error), block: 0, fixed: typeof item.output !== "string" };
    const call = readJsonCall(asString(item.arguments), { ...site, fixed: true });
    if (item.approval_request_id) call.push({ kind: "result", ...result, id: site.id, text: "", fixed: true });
    return [...call, ...readResult(item.output ?? item.error, result, dialect)];
  }
  if (!item.call_id || itemRole(item) !== "assistant") return undefined;
  return readCall(asObject(item.action ?? omit(item, ["type", "id", "call_id", "status"])), { ...site, fixed: true });
}

function readOutputItem(item: JsonObject, type: string): Part[] | undefined {
  if (!type.endsWith("_output") && type !== "mcp_approval_response") return undefined;
  const id = asString(item.call_id ?? item.approval_request_id ?? item.id);
  const result = { id, isError: item.status === "failed", block: 0 };
  if (TEXT_OUTPUTS.test(type)) return readResult(item.output, result, dialect);
  if (type === "computer_call_output") return readResult([item.output], { ...result, fixed: true }, dialect);
  if (type !== "shell_call_output") return [{ kind: "result", ...result, text: opaqueText(item), fixed: true }];
  const runs = asObjects(item.output);
  const text = runs.flatMap(({ stdout, stderr }) => [stdout, stderr].map(asString).filter(Boolean)).join("\n");
  const isError = runs.some(({ outcome }) => toPlainNumber(asObject(outcome).exit_code) !== 0);
  return [{ kind: "result", ...result, isError, text, fixed: !runs.length }];
}

function readParts(item: JsonObject): Part[] {
  const type = itemType(item);
  if (type === "message") return readContent(item.content, dialect);
  if (type === "image_generation_call" && item.result) {
    const mediaType = `image/${asString(item.output_format) || "png"}`;
    return [{ kind: "media", text: asString(item.result), mediaType, binary: true, block: 0, fixed: true }];
  }
  return (
    readCallItem(item, type) ?? readOutputItem(item, type) ?? [{ kind: "other", text: opaqueText(item), block: 0 }]
  );
}

const readItem = oncePerValue((value) => {
  const item = asObject(value);
  return { role: itemRole(item), parts: readParts(item), toolState: TURN_STATE.has(itemType(item)) };
});

/** `reasoning` still waits for the item that it belongs to. */
type History = { messages: Message[]; reasoning: JsonObject[] };

// A reasoning item and the item after it are one message, so that no cut can part them.
function addItems(before: History, input: unknown[], start: number): History {
  const messages: Message[] = [];
  let reasoning = [...before.reasoning];
  for (const [offset, value] of input.entries()) {
    const item = asObject(value);
    if (item.type === "reasoning") {
      reasoning.push(item);
      continue;
    }
    const text = flatMap(reasoning, ({ summary }) => asObjects(summary).map((part) => asString(part.text))).join("");
    const { role, parts, toolState } = readItem(value);
    messages.push({
      role,
      position: start + offset,
      items: [...reasoning, value],
      parts,
      thinking: reasoning[0] && { text, signature: asString(reasoning[0].id) },
      toolState,
    });
    reasoning = [];
  }
  return { messages: before.messages.concat(messages), reasoning };
}

const readHistory = resumingFold({ messages: [], reasoning: [] }, addItems);

function read(request: JsonObject): WireConversation {
  const input = toItems(request.input);
  const { system, messages } = splitSystem(readHistory(input).messages);
  const types = asObjects(input).map(itemType);
  const holder = ["previous_response_id", "conversation"].find((key) => request[key]);
  const reference = holder ?? types.find((type) => type === "item_reference");
  const held = reference && `the provider holds this history (${reference})`;
  const compacts = asObjects(request.context_management).some(({ type }) => type === "compaction");
  return {
    ...readSettings(request),
    system: [asString(request.instructions), ...system].filter(Boolean),
    messages,
    toolNames: [request, ...asObjects(input).filter(({ tools }) => tools)].flatMap(({ tools }) => listToolNames(tools)),
    asksCompaction: types.at(-1) === "compaction_trigger",
    held: Boolean(held),
    recallMedia: IMAGES_AND_PDF,
    keepsThinking: true,
    noEviction: held,
    noCompaction: held ?? (compacts ? "the request uses the provider's own compaction" : undefined),
  };
}

function editItem(item: JsonObject, edits: PartEdit[]): unknown[] {
  const keys = droppedKeys(edits, 0);
  const [edit] = edits;
  switch (itemType(item)) {
    case "message":
      return [{ ...item, content: editContent(item.content, edits, dialect) }];
    case "function_call":
      return [{ ...item, arguments: withoutMembers(asString(item.arguments), keys) }];
    // These two have one heavy argument, which the provider requires.
    case "custom_tool_call":
      return [{ ...item, input: "" }];
    case "apply_patch_call":
      return [
        { ...item, operation: { ...asObject(item.operation), ...Object.fromEntries(keys.map((key) => [key, ""])) } },
      ];
    case "shell_call_output":
      return [{ ...item, output: editShellRuns(asObjects(item.output), edit) }];
    case "computer_call_output":
      return [
        { ...item, output: withBlankScreenshot(item.output) },
        { role: "user", content: [{ type: "input_text", text: edit?.replace }] },
      ];
    default:
      return [{ ...item, output: editResult(item.output, edits, dialect) }];
  }
}

function writeMessages(kept: KeptMessage[]): unknown[] {
  // True from an item that has lost its reasoning, until the reply ends or has new reasoning.
  let parted = false;
  return flatMap(kept, ({ message: { items, role }, edits, dropThinking, reminders }) => {
    const item = asObject(withReminderBlocks(items.at(-1), reminders, dialect));
    // An item with an id asks for its reasoning. The provider's own calls need their ids, and so keep theirs.
    const standsAlone = /^(message|function_call|custom_tool_call)$/.test(itemType(item));
    parted = role === "assistant" && (dropThinking || (parted && items.length === 1));
    if (!edits.length && !dropThinking && !parted && !reminders) return items;
    const reasoning = items.slice(0, -1).slice(dropThinking && standsAlone ? items.length : dropThinking ? -1 : 0);
    const own = parted && standsAlone ? omit(item, ["id"]) : item;
    return [...reasoning, ...(edits.length ? editItem(own, edits) : [own])];
  });
}

export const requests: Codec = {
  historyKey: "input",
  storedFields: STORED_FIELDS,
  // It also takes a string, or no input at all beside a stored prompt.
  needsNoList: ({ input, messages }) => !messages && (input == null || typeof input === "string"),
  read,
  write(request, conversation, rewrite) {
    const view = [...summaryMessages(conversation, rewrite, "input_text"), ...writeMessages(rewrite.kept)];
    return { ...request, input: spliceHistory(request.input, conversation, view) };
  },
  readUsage,
};
