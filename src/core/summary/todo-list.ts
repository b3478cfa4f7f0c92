import { asArray, asObject, asString, asText, isObject, type JsonObject, tryParse } from "../../base/json.ts";
import { clip, oneLine } from "../../base/text.ts";
import { frame, quote } from "../transcript/quote.ts";
import type { ToolCall } from "../transcript/transcript.ts";
import type { Claim } from "./claims.ts";
import type { SummarySource } from "./source.ts";

interface Item {
  id: string;
  text: string;
  status: string;
}

const TEXT_KEYS = ["content", "subject", "step", "title", "task", "text", "item", "todo", "description"];
const ID_KEYS = ["id", "taskId", "task_id", "todo_id"];
const LIST_KEY = /todo|item|task|step|plan|list/i;
const CHECKBOX = /^[-* \t]{0,9}\[(.)\] (.+)/m;
const MOST_ITEMS = 500;

export const isOpen = ({ status }: Item): boolean => !/^(?:complete|done|cancel|finish)/i.test(status);

const valueAmong = (fields: JsonObject, keys: string[]) => keys.map((key) => fields[key]).find((one) => one != null);
const idIn = (fields: JsonObject) => asText(valueAmong(fields, ID_KEYS) ?? "");
const textIn = (fields: JsonObject) => asString(valueAmong(fields, TEXT_KEYS));

function listIn(value: unknown): JsonObject[] | undefined {
  const isList = ([key, given]: [string, unknown]) =>
    LIST_KEY.test(key) ? Array.isArray(given) || CHECKBOX.test(asString(given)) : asArray(given).some(isObject);
  const list = Array.isArray(value) ? value : Object.entries(asObject(value)).find(isList)?.[1];
  if (typeof list !== "string")
    return list
      ? asArray(list)
          .slice(0, MOST_ITEMS)
          .map((item) => (isObject(item) ? item : { content: item }))
      : undefined;
  const marks: Record<string, string> = { " ": "pending", x: "completed", X: "completed" };
  return list
    .split("\n", MOST_ITEMS)
    .flatMap((line) => [CHECKBOX.exec(line) ?? []].filter(({ length }) => length))
    .map(([, mark = "", content]) => ({ content, status: marks[mark] ?? "in_progress" }));
}

/** The items that a call gives, and whether they replace the list. Otherwise they are merged into it by id or by text. */
function changeIn({ part: { input, tool }, kind, results }: ToolCall): { given: JsonObject[]; whole: boolean } {
  const verb = asString(input.action ?? input.operation ?? input.command);
  const action = `${tool} ${verb}`;
  if (/^(?:clear|reset)$/i.test(verb)) return { given: [], whole: true };
  const status = input.status ?? /delete|remove|complete|done|toggle/i.exec(action)?.[0];
  const list = kind === "task" ? undefined : listIn(input);
  if (list) {
    const partial = list.some((item) => idIn(item) && !textIn(item));
    const merges = input.merge || status || partial || /add|append|merge/i.test(action) || /update/i.test(verb);
    return { given: list.map((item) => ({ status, ...item })), whole: !merges };
  }
  // This tool changes one item at a time. The id of a new item appears only in the call's result.
  const id = idIn(input) || /(?:#|\bid"?[:= ] ?"?)(\w{1,40})/i.exec(results[0]?.part.text.slice(0, 200) ?? "")?.[1];
  return { given: idIn(input) || textIn(input) ? [{ ...input, id, status }] : [], whole: false };
}

/** The to-do list after these calls. A tool may take the whole list, merge by id, or change one item at a time. */
export function todoList(calls: ToolCall[]): { items: Item[]; fromResults: boolean } {
  const items = new Map<string, Item>();
  let fromResults = false;
  const apply = (fields: JsonObject) => {
    const [id, text] = [idIn(fields), textIn(fields)];
    const key = items.has(`#${id}`)
      ? `#${id}`
      : ([...items].find(([, item]) => !(id && item.id) && item.text === text)?.[0] ?? (id ? `#${id}` : text));
    const known = items.get(key);
    const given = asString(fields.status) || ((fields.done ?? fields.completed) === true ? "completed" : "");
    const status = given === "toggle" ? (known && isOpen(known) ? "completed" : "pending") : given;
    // In an update, the description is not the item's name.
    const name = known && text === fields.description ? known.text : text || known?.text;
    if (/^(?:delete|remove)/i.test(status)) items.delete(key);
    else if (name)
      items.set(key, { id: id || (known?.id ?? ""), text: name, status: status || known?.status || "pending" });
  };
  for (const call of calls.filter(isTodoCall)) {
    const { given, whole } = changeIn(call);
    if (whole) items.clear();
    given.forEach(apply);
    // A result that repeats the whole list may include items from before this history began, so those are added too.
    const repeated = whole ? undefined : listIn(tryParse(call.results[0]?.part.text ?? ""))?.filter(idIn);
    repeated?.forEach(apply);
    fromResults = !whole && (fromResults || Boolean(repeated?.length));
  }
  return { items: [...items.values()], fromResults };
}

// An item may itself speak of an error, so only the start of a result tells whether the call failed.
const isTodoCall = ({ kind, results }: ToolCall) =>
  (kind === "todo" || kind === "task") &&
  !results.some(
    ({ part: result }) => (result.kind === "result" && result.isError) || /^\W{0,3}error\b/i.test(result.text),
  );

/** The list as it stands where the tail begins, unless the tail writes it anew. */
export function todoClaims({ transcript, calls, relevance }: SummarySource): Claim[] {
  if (transcript.calls.slice(calls.length).some((call) => isTodoCall(call) && changeIn(call).whole)) return [];
  const { items, fromResults } = todoList(calls);
  if (!items.length) return [];
  const write = (item: Item, length: number) =>
    `- [${oneLine(item.status, 20)}] ${item.id && `#${oneLine(item.id, 40)} `}${oneLine(item.text, length)}`;
  const open = items.filter(isOpen);
  const closed = items.length - open.length;
  const count = closed ? [`(${closed} of ${items.length} items are closed)`] : [];
  const lists = [
    clip([...open.map((item) => write(item, 80)), ...count].join("\n"), 1500),
    [...open.map((item) => write(item, 300)), ...count].join("\n"),
    // A list that is all done is history, which the conversation tells.
    ...(open.length ? [items.map((item) => write(item, isOpen(item) ? 300 : 80)).join("\n")] : []),
  ];
  const texts = lists.map((list) => frame(fromResults ? "tool_text" : "assistant_text", quote(list)));
  return [{ heading: "The to-do list:", texts, rank: 9, relevance: relevance(texts.at(-1) ?? "") }];
}
