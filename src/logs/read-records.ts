import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { messageOf } from "../util/errors.ts";
import { parseExact } from "../util/exact-json.ts";
import { asObjects, isObject, type JsonObject, tryParse } from "../util/json.ts";

/** A little under the longest string that Node can hold. */
const MOST_BYTES = 500 * 2 ** 20;

/** The records of a JSON or JSONL file, gzipped or not. */
export function readRecords(file: string, warn: (message: string) => void): JsonObject[] {
  const bytes = readFileSync(file);
  const zipped = bytes[0] === 0x1f && bytes[1] === 0x8b;
  const source = new TextDecoder().decode(zipped ? gunzipSync(bytes, { maxOutputLength: MOST_BYTES }) : bytes).trim();
  if (!source) throw new Error("the file is empty");
  const lines = source.split("\n");
  if (lines.length === 1 || !isObject(tryParse(lines[0] ?? ""))) return asObjects([parseOrSay(source, "it")]);

  const last = lines.at(-1) ?? "";
  // An agent that is still running may be halfway through a line.
  const unfinished = tryParse(last) === undefined;
  if (unfinished) warn(`${file}: its last line is unfinished, and is left out`);
  const whole = unfinished ? lines.slice(0, -1) : lines;
  return asObjects(whole.map((line, index) => (line.trim() ? parseOrSay(line, `line ${index + 1}`) : undefined)));
}

function parseOrSay(source: string, what: string): unknown {
  try {
    return parseExact(source);
  } catch (error) {
    // The rest of the parser's message quotes the file, which may hold anything.
    const place = /position \d+/.exec(messageOf(error))?.[0];
    throw new Error(`${what} is not valid JSON${place ? ` (at ${place})` : ""}`, { cause: error });
  }
}
