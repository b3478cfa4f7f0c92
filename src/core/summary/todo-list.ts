import { asString } from "../../base/json.ts";
import { clip, oneLine } from "../../base/text.ts";
import { frame, quote } from "../transcript/quote.ts";
import type { ToolCall } from "../transcript/transcript.ts";
import { unpack } from "../transcript/wrapping.ts";
import type { Claim } from "./claims.ts";
import type { SummarySource } from "./source.ts";
import { type Item, listIn, listInResult, toItem } from "./todo-items.ts";

const NEW_ID = /(?:#|\bid"?[:= ] ?"?)(\w{1,40})/i;

const REFUSAL =
  /^\W{0,3}error\b|^(?:todo|task|item) #?\w{1,40} not found|^The \w{1,40} tool was called with invalid|^failed to parse/i;

export const isOpen = ({ status }: Item): boolean => !/^(?:complete|done|cancel|finish)/i.test(status);

interface Change {
  /** The items in the call, and those in its result, which has the last word: others may work on the list too. */
  given: Item[];
  listed: Item[];
  /** They replace the list. Otherwise they are merged into it by id or by text. */
  whole: boolean;
}

function changeIn({ part: { input, tool }, kind, results: [result] }: ToolCall): Change {
  const verb = asString(input.action ?? input.operation ?? input.command);
  const action = `${tool} ${verb}`;
  if (/^(?:clear|reset)$/i.test(verb)) return { given: [], listed: [], whole: true };
  const status = asString(input.status) || (/delete|remove|complete|done|toggle/i.exec(action)?.[0] ?? "");
  const output = result ? unpack(result).output : "";
  const list = kind === "task" ? undefined : listIn(input);
  if (list) {
    const partial = list.some(({ id, text }) => id && !text);
    const merges = input.merge || status || partial || /add|append|merge/i.test(action) || /update/i.test(verb);
    const listed = listInResult(output, list) ?? [];
    // A result that only repeats the list that was written adds nothing.
    const isEcho = !merges && listed.length <= list.length;
    return {
      given: list.map((item) => ({ ...item, status: item.status || status })),
      listed: isEcho ? [] : listed,
      whole: !merges,
    };
  }
  const one = toItem(input);
  const listed = listInResult(output, [one]);
  // A call that names no item and sets no filter asks for the whole list.
  if (!one.id && !one.text)
    return {
      given: [],
      listed: listed ?? [],
      whole: Boolean(listed) && Object.keys(input).length <= Number(Boolean(verb)),
    };
  // The id of a new item appears only in the call's result. In an update, the description is not the item's name.
  const id = one.id || (listed?.length ? "" : (NEW_ID.exec(output.slice(0, 200))?.[1] ?? ""));
  const text = one.id && one.text === input.description && /update/i.test(action) ? "" : one.text;
  return { given: [{ id, text, status: status || one.status }], listed: listed ?? [], whole: false };
}

/** The to-do list after these calls. A tool may take the whole list, merge by id, or change one item at a time. */
export function todoList(calls: ToolCall[]): { items: Item[]; fromResults: boolean } {
  let items: Item[] = [];
  let fromResults = false;
  const apply = ({ id, text, status: given }: Item, isListed: boolean) => {
    // A result may add an owner or a priority in brackets after an item's text.
    const hasText = (item: Item) =>
      item.text === text || (isListed && [" (", " ["].some((mark) => text.startsWith(item.text + mark)));
    // A number in a result may be only the item's place, so there the text counts first.
    const known =
      (isListed ? (items.find((item) => item.id === id && hasText(item)) ?? items.find(hasText)) : undefined) ??
      items.find((item) => id && item.id === id) ??
      items.find((item) => !(id && item.id) && hasText(item));
    const status = /^toggle$/i.test(given) ? (known && isOpen(known) ? "completed" : "pending") : given;
    if (/^(?:delete|remove)/i.test(status)) items = items.filter((item) => item !== known);
    else if (known)
      Object.assign(known, { id: id || known.id, text: text || known.text, status: status || known.status });
    else if (text) items.push({ id, text, status: status || "pending" });
  };
  for (const call of calls.filter(isTodoCall)) {
    const { given, listed, whole } = changeIn(call);
    if (whole) items = [];
    for (const item of given) apply(item, false);
    for (const item of listed) apply(item, true);
    // The result's order is the list's, where it names every item.
    const places = new Map(listed.map(({ text }, place) => [text, place]));
    if (listed.length === items.length) items.sort((a, b) => (places.get(a.text) ?? 0) - (places.get(b.text) ?? 0));
    fromResults = listed.length > 0 || (fromResults && !whole);
  }
  return { items, fromResults };
}

// An item may itself speak of an error, so only the start of a result tells whether the call failed.
const isTodoCall = ({ kind, results }: ToolCall) =>
  (kind === "todo" || kind === "task") &&
  !results.some(({ part: result }) => (result.kind === "result" && result.isError) || REFUSAL.test(result.text));

/** The items of a list are traced to this many of its newest changes. */
const MOST_SOURCES = 50;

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
  const from = calls
    .filter(({ kind }) => kind === "todo" || kind === "task")
    .slice(-MOST_SOURCES)
    .reverse()
    .flatMap((call) => [...call.message.originals.filter((one) => one.call === call), ...call.results]);
  return [{ heading: "The to-do list:", texts, from, rank: 9, relevance: relevance(texts.at(-1) ?? "") }];
}
