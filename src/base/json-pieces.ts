import { joinBytes } from "./bytes.ts";
import { parseExact, stringifyExact } from "./exact-json.ts";
import { asObject, type JsonObject } from "./json.ts";
import { checkJson, LIMITS, refusePast } from "./limits.ts";
import { markUnchanging } from "./once-per-value.ts";
import type { Follower } from "./recent-lists.ts";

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

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_MAP, CLOSE_MAP] = Buffer.from('"\\,:[]{}');
const LONE_COMMA = Buffer.from(",");
const MOST_FIELDS = 500;
const BYTES_PER_VALUE = 150;

const isSpace = (byte?: number) => byte === 0x20 || byte === 0x0a || byte === 0x0d || byte === 0x09;

const sources = new WeakMap<object, Buffer>();

/** Parses a body whose history is the list at `listKey`. It gives what `parseExact` gives, and refuses what that refuses. */
export function parseInPieces(options: {
  body: Buffer;
  listKey: string;
  fields: Follower<JsonPiece>;
  items: Follower<JsonPiece>;
}): JsonObject {
  const { body, listKey } = options;
  const [fields, items]: [JsonPiece[], JsonPiece[]] = [[], []];
  let [at, values] = [0, 0];

  function take(mark: number | undefined): boolean {
    while (isSpace(body[at])) at++;
    if (body[at] !== mark) return false;
    do at++;
    while (isSpace(body[at]));
    return true;
  }
  function readPiece(pieces: JsonPiece[], recent: Follower<JsonPiece>, depth: number): unknown {
    const piece = recent.find(pieces.length, (known) => standsAt(body, at, known)) ?? parsePiece(body, at, depth);
    pieces.push(piece);
    at += piece.source.length;
    values += piece.values + 1;
    refusePast(LIMITS.values, values);
    return piece.value;
  }
  function readList(): unknown[] | undefined {
    const list: unknown[] = [];
    do list.push(readPiece(items, options.items, 2));
    while (list.length <= LIMITS.messages.most && take(COMMA));
    return take(CLOSE_LIST) ? list : undefined;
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
  options.items.keep(items);
  return request;
}

/** The bytes of a request. Whatever it shares with a parsed body keeps the client's own bytes. */
export function joinPieces(request: JsonObject): Uint8Array {
  const chunks: Uint8Array[] = [];
  let text = "{";
  function add(value: unknown): void {
    const source = sources.get(value as object);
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
  // A copy, or each piece would keep alive the whole body that it first came in.
  const source = Buffer.allocUnsafeSlow(length);
  body.copy(source, 0, at);
  const { value, values } = parseChecked(source.toString(), depth);
  for (const one of [value].flat()) markUnchanging(one);
  if (typeof value === "object" && value) sources.set(value, source);
  return { source, value, values, bytes: source.length * 2 + (values + 2) * BYTES_PER_VALUE };
}

function parseChecked(text: string, depth: number): { value: unknown; values: number } {
  const values = checkJson(text, depth);
  return { value: parseExact(text), values };
}

/** Where the value that starts here ends, if it is valid. The parser is what checks that. */
function endOfValue(body: Buffer, start: number): number {
  let depth = 0;
  for (let at = start; at < body.length; at++) {
    const byte = body[at];
    if (byte === QUOTE) at = closingQuote(body, at);
    else if (byte === OPEN_LIST || byte === OPEN_MAP) depth++;
    else if (byte === CLOSE_LIST || byte === CLOSE_MAP || byte === COMMA) {
      if (!depth) return at;
      if (byte !== COMMA) depth--;
    } else continue;
    if (!depth) return Math.min(at + 1, body.length);
  }
  return body.length;
}

function closingQuote(body: Buffer, opening: number): number {
  for (let at = body.indexOf(0x22, opening + 1); at >= 0; at = body.indexOf(0x22, at + 1)) {
    let escapes = 0;
    while (body[at - escapes - 1] === BACKSLASH) escapes++;
    if (escapes % 2 === 0) return at;
  }
  return body.length;
}

function unlessMalformed<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}
