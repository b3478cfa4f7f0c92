import { isObject, tryParse } from "../../base/json.ts";
import { groupBy, sum } from "../../base/lists.ts";
import { clip, oneLine, plural } from "../../base/text.ts";
import { quote } from "../transcript/quote.ts";

const LENGTH = 180;
const VALUE_LENGTH = 60;
const MOST_JSON = 2_000_000;
const MOST_DEPTH = 4;
const MOST_FIELDS = 60;
/** Field names are nearly always English, whatever the language of their values. These only go first. */
const TELLING_KEY = /(?:^|_|(?<=[a-z])(?=[A-Z]))(?:status|state|total|amount|count|title|subject|name|error|message)$/i;
/** An id, a hash or a link says nothing of what came back, and the placeholder's names hold those that matter. */
const OPAQUE = /^(?=\S*\d)\S{16,}$|^https?:/;
const LEAST_ROWS = 5;
const RULE = /^[-+=|:\s─┼│┌┐└┘├┤┬┴]+$/;
/** A line of source code with its number, whose tabs and commas part no columns. */
const SEARCH_HIT = /^(?:[^\s,|]{1,300}\.\w{1,8}[:-]\d{1,7}[:-]|\d{1,7}[:-](?!\d))/;
/** Menus, banners and titles are not whole sentences, and seldom follow each other if they are. */
const SENTENCE = /^[\p{L}"“].{24,}[.!?。！？]$/u;
const TITLE = /^\p{L}[^{};=|`]{2,100}(?<![.:])$/u;

/**
 * What a result holds if it is JSON or a table, safe to print in a view. Its `lines` are masked already, and are read
 * first, but a mask can break JSON.
 */
export const describeData = (output: string, lines: string[]): string | undefined =>
  describeJson(lines.join("\n")) ?? describeJson(output.trim()) ?? describeTable(lines);

interface Field {
  text: string;
  score: number;
}

/** The size of each list and the plain values beside it. Those nearest the bulk go first, as the rest is an envelope. */
function describeJson(text: string): string | undefined {
  const value = /^[[{]/.test(text) && text.length < MOST_JSON ? tryParse(text) : undefined;
  if (typeof value !== "object") return undefined;
  const chosen: string[] = [];
  for (const field of fieldsOf("", value, 0, 0).sort((a, b) => b.score - a.score)) {
    if ([...chosen, field.text].join(", ").length <= LENGTH && !chosen.includes(field.text)) chosen.push(field.text);
  }
  return chosen.join(", ") || undefined;
}

function fieldsOf(key: string, value: unknown, depth: number, score: number): Field[] {
  const named = (text: string) => oneLine(quote(key ? `${key}: ${text}` : text), VALUE_LENGTH * 1.5);
  if (Array.isArray(value)) {
    const first = depth < MOST_DEPTH ? fieldsOf("", value[0], depth + 1, 0).sort((a, b) => b.score - a.score) : [];
    const sample = first.slice(0, 2).map(({ text }) => clip(text, VALUE_LENGTH));
    const count = { text: named(plural(value.length, "item")), score: score + (value.length ? 1 : -1) };
    // What one item says is marked as such, or its status would pass for that of the whole.
    return sample.length
      ? [count, { text: `${oneLine(quote(key), 30)}[0] {${sample.join(", ")}}`, score: score - 0.5 }]
      : [count];
  }
  if (isObject(value)) {
    const entries = depth < MOST_DEPTH ? Object.entries(value).slice(0, MOST_FIELDS) : [];
    const sizes = entries.map(([, one]) => JSON.stringify(one).length);
    const total = sum(sizes, (size) => size);
    const bulk = sizes.findIndex((size) => size > total / 2);
    return entries.flatMap(([name, one], index) => {
      if (!isObject(one)) return fieldsOf(name, one, depth + 1, score);
      const inner = fieldsOf(name, one, depth + 1, score + (index === bulk ? 0.6 : -1));
      return inner.map((field) => ({ ...field, text: `${oneLine(quote(name), 30)}.${field.text}` }));
    });
  }
  if (value == null || value === "") return [];
  // The key goes with the value into `quote`, since a password is known only by its key.
  const text = String(value).slice(0, 2000);
  const worth = OPAQUE.test(text) ? -3 : text.length > VALUE_LENGTH ? -1 : 0;
  return [{ text: named(text), score: score + worth + (TELLING_KEY.test(key) ? 2 : 0) }];
}

const unquoted = (line: string) => line.replace(/"[^"]{0,500}"/g, "");

/** Most lines of a table have the same number of one delimiter. */
function describeTable(all: string[]): string | undefined {
  const lines = all.filter((line) => !RULE.test(line));
  if (SEARCH_HIT.test(lines[lines.length >> 1] ?? "")) return undefined;
  for (const delimiter of ["|", "│", "\t", ",", ";"]) {
    const countIn = (line: string) => unquoted(line).split(delimiter).length - 1;
    const [columns = 0, rows = []] = [...groupBy(lines, countIn)].sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
    const [first = "", second = ""] = rows;
    const isEven = rows.length >= Math.max(LEAST_ROWS, lines.length * 0.8 - 3);
    if (columns < (/[,;]/.test(delimiter) ? 2 : 1) || !isEven || (delimiter === "," && unquoted(second).includes(", ")))
      continue;
    const hasHeader = RULE.test(all[all.indexOf(first) + 1] ?? "a") || (!/\d/.test(first) && /\d/.test(second));
    // A client that counts its own rows, just below them, knows better.
    const [next = ""] = lines.slice(lines.lastIndexOf(rows.at(-1) ?? "") + 1);
    const count = /^\(?\d/.test(next) ? oneLine(next, 60) : plural(rows.length - Number(hasHeader), "row");
    return `${oneLine(first, 120)} … ${count}`;
  }
  return undefined;
}

/** A page's title: the one that it declares, its highest heading, or the short line above its first running text. */
export function findTitle(all: string[]): string | undefined {
  const lines = all.slice(0, 400);
  const text = lines.join("\n").slice(0, 50_000);
  const declared = [
    /<title[^>]{0,100}>\s*([^<]{1,300})/i,
    /^(?:- )?(?:Page )?Title: (.+)/m,
    /^# (.+)/m,
    /^(.+)\n={3,}$/m,
    /^#{2,3} (.+)/m,
  ]
    .map((pattern) => pattern.exec(text)?.[1])
    .find(Boolean);
  const opensProse = (at: number) => [1, 2, 3].every((ahead) => SENTENCE.test(lines[at + ahead] ?? ""));
  return declared ?? lines.find((line, at) => at > 0 && TITLE.test(line) && opensProse(at));
}
