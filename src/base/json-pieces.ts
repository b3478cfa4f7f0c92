import { joinBytes } from "./bytes.ts";
import { parseExact, stringifyExact } from "./exact-json.ts";
import { asObject, type JsonObject } from "./json.ts";
import { CLOSE_LIST, CLOSE_MAP, COLON, COMMA, endOfValue, OPEN_LIST, OPEN_MAP, QUOTE } from "./json-ends.ts";
import { checkJson, LIMITS, refusePast } from "./limits.ts";
import { sum } from "./lists.ts";
import { markUnchanging } from "./once-per-value.ts";
import type { Follower } from "./recent-lists.ts";
import { resumingList } from "./resuming-fold.ts";

// A body is parsed in pieces: each field, and each item of its history. A piece whose bytes an earlier body had is not
// parsed again, and a piece that goes into the view unchanged is not serialised again.

export interface JsonPiece {
  source: Buffer;
  value: unknown;
  /** How many JSON values it holds. */
  values: number;
  /** About what it takes in memory, with what is read from it. */
  bytes: number;
}

/** Items that follow each other, with the comma after each. To compare them in one go costs far less than one by one. */
export interface JsonRun {
  source: Buffer;
  /** How many items the list has had by its end. */
  items: number;
  /** How many JSON values it holds. */
  values: number;
}

const LONE_COMMA = Buffer.from(",");
const MOST_FIELDS = 500;
const BYTES_PER_VALUE = 150;
const RUN_BYTES = 2 ** 17;
/** A client that keeps changing an early message would have all its history copied on every call. */
const MOST_NEW_RUNS = 16;

const isSpace = (byte?: number) => byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;

const sources = new WeakMap<object, JsonPiece>();
const listValues = resumingList((pieces: JsonPiece[]) => pieces.map(({ value }) => value));

/** Parses a body whose history is the list at `listKey`. It gives what `parseExact` gives, and refuses what that refuses. */
export function parseInPieces(options: {
  body: Buffer;
  listKey: string;
  fields: Follower<JsonPiece>;
  items: Follower<JsonPiece, JsonRun[]>;
}): JsonObject {
  const { body, listKey } = options;
  const fields: JsonPiece[] = [];
  let [items, runs]: [JsonPiece[], JsonRun[]] = [[], []];
  let [at, values, parsedBytes] = [0, 0, 0];

  function take(mark: number | undefined): boolean {
    while (isSpace(body[at])) at++;
    if (body[at] !== mark) return false;
    do at++;
    while (isSpace(body[at]));
    return true;
  }
  function readPiece(pieces: JsonPiece[], recent: Pick<Follower<JsonPiece>, "find">, depth: number): unknown {
    const found = recent.find(pieces.length, (known) => standsAt(body, at, known));
    const piece = found ?? parsePiece(body, at, depth);
    if (!found) parsedBytes += piece.source.length;
    pieces.push(piece);
    at += piece.source.length;
    values += piece.values + 1;
    refusePast(LIMITS.values, values);
    return piece.value;
  }
  function readList(): unknown[] | undefined {
    // A body that gives its history twice is unusual.
    if (items.length) return undefined;
    items = options.items.skip((_, known) => findRuns(body, at, known).at(-1)?.items ?? 0);
    runs = options.items.closestResult()?.filter((run) => run.items <= items.length) ?? [];
    at += sum(runs, ({ source }) => source.length);
    values += sum(runs, (run) => run.values);
    const starts: number[] = [];
    do {
      starts.push(at);
      readPiece(items, options.items, 2);
    } while (items.length <= LIMITS.messages.most && take(COMMA));
    // A history that is mostly new may never come again.
    if (parsedBytes < at / 2) runs = extendRuns(runs, { body, items, starts });
    return take(CLOSE_LIST) ? listValues(items) : undefined;
  }
  function readFields(): JsonObject | undefined {
    const entries: [string, unknown][] = [];
    do {
      if (body[at] !== QUOTE) return undefined;
      const start = at;
      at = endOfValue(body, at);
      const key: string = JSON.parse(body.toString("utf8", start, at));
      if (!take(COLON)) return undefined;
      const value = key === listKey && take(OPEN_LIST) ? readList() : readPiece(fields, options.fields, 1);
      if (value === undefined) return undefined;
      entries.push([key, value]);
    } while (entries.length < MOST_FIELDS && take(COMMA));
    return take(CLOSE_MAP) && at === body.length ? Object.fromEntries(entries) : undefined;
  }

  const request = unlessMalformed(() => (take(OPEN_MAP) ? readFields() : undefined));
  // Anything unusual, such as a byte-order mark or an empty history, is left to the standard parser.
  if (!request) {
    refusePast(LIMITS.text, body.length);
    return asObject(parseChecked(new TextDecoder().decode(body), 0).value);
  }
  options.fields.keep(fields);
  options.items.keep(items, runs);
  return request;
}

/** The bytes of a request. Whatever it shares with a parsed body keeps the client's own bytes. */
export function joinPieces(request: JsonObject): Uint8Array {
  const chunks: Uint8Array[] = [];
  let text = "{";
  function add(value: unknown): void {
    const source = sources.get(value as object)?.source;
    if (source) chunks.push(text === "," ? LONE_COMMA : Buffer.from(text), source);
    text = source ? "" : text + stringifyExact(value ?? null);
  }
  const entries = Object.entries(request).filter(([, value]) => value !== undefined);
  for (const [index, [key, value]] of entries.entries()) {
    text += `${index ? "," : ""}${JSON.stringify(key)}:`;
    if (!Array.isArray(value) || sources.has(value)) add(value);
    else {
      text += "[";
      for (const [position, item] of value.entries()) {
        if (position) text += ",";
        add(item);
      }
      text += "]";
    }
  }
  return joinBytes([...chunks, Buffer.from(`${text}}`)]);
}

function standsAt(body: Buffer, at: number, { source }: JsonPiece): boolean {
  const end = at + source.length;
  if (end > body.length || source.compare(body, at, end) !== 0) return false;
  // An object ends with its own brace, but the digits of a number may go on.
  return source[0] === OPEN_MAP || source[0] === OPEN_LIST || endOfValue(body, at) === end;
}

function parsePiece(body: Buffer, at: number, depth: number): JsonPiece {
  const length = endOfValue(body, at) - at;
  refusePast(LIMITS.message, length);
  const source = copyOf(body, at, at + length);
  const { value, values } = parseChecked(source.toString(), depth);
  for (const one of [value].flat()) markUnchanging(one);
  const piece = { source, value, values, bytes: source.length * 2 + (values + 2) * BYTES_PER_VALUE };
  if (typeof value === "object" && value) sources.set(value, piece);
  return piece;
}

/** A part of the body itself would keep all of that alive. */
const copyOf = (body: Buffer, start: number, end: number) => joinBytes([body.subarray(start, end)]);

/** The runs at the start of an earlier list that stand here too. */
function findRuns(body: Buffer, start: number, runs: JsonRun[] = []): JsonRun[] {
  let end = start;
  const differs = runs.findIndex(({ source }) => {
    end += source.length;
    return !source.equals(body.subarray(end - source.length, end));
  });
  return differs < 0 ? runs : runs.slice(0, differs);
}

/** The runs, and more of them for the items after those, which start at these places. A run holds its items' bytes. */
function extendRuns(runs: JsonRun[], { body, items, starts }: { body: Buffer; items: JsonPiece[]; starts: number[] }) {
  const [all, skipped] = [[...runs], items.length - starts.length];
  for (let [first, next] = [0, 1]; next < starts.length && all.length < runs.length + MOST_NEW_RUNS; next++) {
    const [start = 0, end = 0] = [starts[first], starts[next]];
    if (end - start < RUN_BYTES) continue;
    const [source, pieces] = [copyOf(body, start, end), items.slice(skipped + first, skipped + next)];
    for (const piece of pieces) {
      const offset = (starts[first++] ?? 0) - start;
      piece.source = source.subarray(offset, offset + piece.source.length);
    }
    all.push({ source, items: skipped + next, values: sum(pieces, ({ values }) => values + 1) });
  }
  return all;
}

function parseChecked(text: string, depth: number): { value: unknown; values: number } {
  const values = checkJson(text, depth);
  return { value: parseExact(text), values };
}

function unlessMalformed<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
