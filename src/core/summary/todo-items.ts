import { asArray, asObject, asString, asText, isObject, type JsonObject, tryParse } from "../../base/json.ts";

/** What a call or a result says of one item. A field that it leaves out is empty. */
export interface Item {
  id: string;
  text: string;
  status: string;
}

const TEXT_KEYS = ["content", "subject", "step", "title", "task", "text", "item", "todo", "name", "description"];
const ID_KEYS = ["id", "taskId", "task_id", "todo_id"];
const LIST_KEY = /todo|item|task|step|plan|list/i;
const MOST_ITEMS = 500;
const STATUS = "pending|open|todo|in[_ -]progress|active|blocked|completed?|done|finished|cancell?ed|deleted";
/** Such as `#2 [completed] Copy`, `- [x] Copy`, `[ ] #2: Copy`, `2. Copy (done)` or `☑ Copy`. */
const LINE = new RegExp(
  String.raw`^(?<bullet>[-*•] +)?(?:(?:#|(?=\d{1,4}[.):]))(?<id>\w{1,40})[.):]? +)?(?:\[(?<box>.|${STATUS})\] *|(?<sign>[☐☑☒✅✓✔⬜])\uFE0F? *)?(?:#(?<laterId>\w{1,40}):? +)?(?<text>.+?)(?: +[[(](?<status>${STATUS})[\])])?$`,
  "iu",
);

const valueAmong = (fields: JsonObject, keys: string[]) => keys.map((key) => fields[key]).find((one) => one != null);

export function toItem(fields: JsonObject): Item {
  const flag = fields.done ?? fields.completed;
  return {
    id: asText(valueAmong(fields, ID_KEYS) ?? ""),
    text: asString(valueAmong(fields, TEXT_KEYS)),
    status: asString(fields.status) || (typeof flag !== "boolean" ? "" : flag ? "completed" : "pending"),
  };
}

/** The lines of a text that have a bullet, a number or a status. */
function itemsInLines(text: string): Item[] {
  return text.split("\n", MOST_ITEMS).flatMap((line) => {
    const { bullet, id, laterId, box, sign, text = "", status } = LINE.exec(line.trim().slice(0, 1000))?.groups ?? {};
    const mark = box ?? sign;
    if (!(bullet || id || mark || status)) return [];
    const marked = !mark
      ? ""
      : /^[ ☐⬜]$/.test(mark)
        ? "pending"
        : /^[xX☑☒✅✓✔]$/.test(mark)
          ? "completed"
          : mark.length > 1
            ? mark
            : "in_progress";
    return [{ id: laterId ?? id ?? "", text, status: status ?? marked }];
  });
}

/** The list in a call's arguments or in a result's JSON: of objects, of texts, or one text with checkboxes. */
export function listIn(value: unknown): Item[] | undefined {
  const withStatus = (text: unknown) => itemsInLines(asString(text)).filter(({ status }) => status);
  const isList = ([key, given]: [string, unknown]) =>
    LIST_KEY.test(key) ? Array.isArray(given) || withStatus(given).length > 0 : asArray(given).some(isObject);
  const list = Array.isArray(value) ? value : Object.entries(asObject(value)).find(isList)?.[1];
  if (!Array.isArray(list)) return list ? withStatus(list) : undefined;
  return list.slice(0, MOST_ITEMS).map((item) => toItem(isObject(item) ? item : { content: item }));
}

/** The items that a result lists, if it does. Plain bullets count only where one of them is an item that was `given`. */
export function listInResult(output: string, given: Item[]): Item[] | undefined {
  const json = tryParse(output);
  if (typeof json === "object") {
    const one = toItem(asObject(asObject(json).task ?? json));
    return one.id && one.status ? [one] : listIn(json);
  }
  const [, id, text = "", status = ""] = /^\w+ #(\w{1,40}): (.+)\r?\nStatus: (\w+)/.exec(output) ?? [];
  if (id) return [{ id, text, status }];
  const lines = itemsInLines(output);
  const isList = lines.some((line) => given.some((item) => item.text && line.text.startsWith(item.text)));
  const items = isList ? lines : lines.filter((line) => line.status);
  return items.length || /^No (?:tasks|todos)\b/.test(output) ? items : undefined;
}
