import { isDeepStrictEqual } from "node:util";
import { parse, TomlError } from "smol-toml";
import { asObject, isObject, type JsonObject } from "../../base/json.ts";

// Edits of a TOML file that leave every other byte as it is. Each is a change of the text that is kept only if the file
// then parses to what was meant, so no form of key or table can be mistaken for another.

/** A string to set, or a whole table to add. Only a key at the top level can be new. */
export interface TomlEdit {
  path: string[];
  value: string | Record<string, string | string[] | boolean>;
}

export interface TomlStep extends TomlEdit {
  /** The text of the string that it replaced. */
  before?: string;
}

/** Throws where the text is not TOML. The message never quotes it, as it may hold a key. */
function parseToml(text: string): JsonObject {
  try {
    return structuredClone(parse(text.replace(/^\ufeff/, ""), { integersAsBigInt: "asNeeded" }));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split("\n", 1).join("").replace("Invalid TOML document: ", "");
    throw new Error(`it is not valid TOML: ${cause} on line ${error.line}`);
  }
}

const valueAt = (document: unknown, path: string[]) => path.reduce((parent, key) => asObject(parent)[key], document);

/** A copy with the value at a path replaced, or removed if it is undefined. Empty tables do not count. */
function withValue(document: JsonObject, [key = "", ...rest]: string[], value: unknown): JsonObject {
  const { [key]: old, ...others } = document;
  const child = rest.length ? withValue(asObject(old), rest, value) : value;
  return child === undefined || (isObject(child) && !Object.keys(child).length) ? others : { ...others, [key]: child };
}

/** The first candidate that differs from the text only in having this value at this path. */
function pick<T extends { text: string }>(
  text: string,
  path: string[],
  value: unknown,
  candidates: T[],
): T | undefined {
  const wanted = withValue(parseToml(text), path, value);
  return candidates.find((candidate) => {
    try {
      const document = parseToml(candidate.text);
      return isDeepStrictEqual(withValue(document, path, valueAt(document, path)), wanted);
    } catch {
      return false;
    }
  });
}

function replaceEach(text: string, pattern: RegExp, added: string): { text: string; before: string }[] {
  return Array.from(text.matchAll(pattern), ({ 0: before, index }) => ({
    text: text.slice(0, index) + added + text.slice(index + before.length),
    before,
  }));
}

const STRING = /"(?:[^"\\\n]|\\.)*"|'[^'\n]*'/g;

function add(text: string, { path, value }: TomlEdit): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const assign = ([key, one]: [string, unknown]) => `${key} = ${JSON.stringify(one)}`;
  // A key of the top level must come before every table, and editors want a `#:schema` line first.
  if (typeof value === "string")
    return text.replace(/^\ufeff?(#:.*\r?\n)*/, (head) => head + assign([path.join("."), value]) + eol);
  const table = ["", `[${path.join(".")}]`, ...Object.entries(value).map(assign)].join(eol);
  return text + table + (text.endsWith("\n") ? eol : "");
}

export function applyTomlEdits(source: string, edits: TomlEdit[]): { text: string; steps: TomlStep[] } {
  let text = source;
  const steps = edits.map((edit): TomlStep => {
    const { path, value } = edit;
    const candidates: { text: string; before?: string }[] =
      valueAt(parseToml(text), path) === undefined
        ? [{ text: add(text, edit) }]
        : replaceEach(text, STRING, JSON.stringify(value));
    const chosen = pick(text, path, value, candidates);
    if (!chosen) throw new Error(`its ${path.join(".")} cannot be set without changing something else`);
    text = chosen.text;
    return { ...edit, before: chosen.before };
  });
  return { text, steps };
}

export function holdsTomlEdit(text: string, { path, value }: TomlEdit): boolean {
  const found = valueAt(parseToml(text), path);
  return typeof value === "string" ? found === value : isDeepStrictEqual(asObject(found).args, value.args);
}

/** Takes out what the steps put in. A value that the user has changed since is theirs, and stays. */
export function undoTomlSteps(source: string, steps: TomlStep[]): string {
  return steps.reduceRight((text, step) => {
    const { path, value, before } = step;
    if (!holdsTomlEdit(text, step)) return text;
    if (before)
      return pick(text, path, parseToml(`old = ${before}`).old, replaceEach(text, STRING, before))?.text ?? text;
    if (typeof value === "string")
      return pick(text, path, undefined, replaceEach(text, /[^\n\ufeff]+\n?/g, ""))?.text ?? text;
    return pick(text, path, undefined, withoutTable(text, path))?.text ?? text;
  }, source);
}

/** The text without a table's heading and the lines after it, for each number of such lines. */
function withoutTable(text: string, path: string[]): { text: string }[] {
  const start = text.lastIndexOf(`[${path.join(".")}]`);
  if (start < 0) return [];
  const head = text.slice(0, start);
  const lines = text.slice(start).split(/(?<=\n)/);
  return lines.map((last, index) => {
    // `add` put one line break before the heading. At the end of a file that had none, it is the only one.
    const addedBreak = !last.endsWith("\n") || /\n\r?\n$/.test(head);
    return { text: (addedBreak ? head.replace(/\r?\n$/, "") : head) + lines.slice(index + 1).join("") };
  });
}

export function tryParseToml(source: string): JsonObject | undefined {
  try {
    return parse(source, { integersAsBigInt: "asNeeded" });
  } catch {
    return undefined;
  }
}
