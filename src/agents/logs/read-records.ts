import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { errorMessage } from "../../base/errors.ts";
import { parseExact } from "../../base/exact-json.ts";
import { asObjects, isObject, type JsonObject, tryParse } from "../../base/json.ts";
import { checkJson, LIMITS, refusePast } from "../../base/limits.ts";
import { formatCount } from "../../base/text.ts";
import { unzstd, ZSTD_MAGIC } from "../../base/zstd.ts";

const MOST_LINES_NAMED = 10;
const OPENING_BYTES = 128 * 1024;

function unpacked(bytes: Buffer): Buffer {
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) return gunzipSync(bytes, { maxOutputLength: LIMITS.file.most });
  if (!ZSTD_MAGIC.equals(bytes.subarray(0, ZSTD_MAGIC.length))) return bytes;
  const chunks: Uint8Array[] = [];
  unzstd(LIMITS.file, (chunk) => chunks.push(chunk))(bytes, true);
  return Buffer.concat(chunks);
}

/** The records of a JSON or JSONL file, which may be packed with gzip or zstd. A damaged line is left out, with a warning. */
export function readRecords(file: string, warn: (message: string) => void): JsonObject[] {
  refusePast(LIMITS.file, statSync(file).size);
  const source = new TextDecoder().decode(unpacked(readFileSync(file))).trimEnd();
  if (!source) throw new Error("the file is empty");
  const lines = source.split(/\r\n?|\n/);
  const filled = lines.flatMap((text, index) => (text.trim() ? [{ text, number: index + 1 }] : []));
  if (isJsonLines(filled.map(({ text }) => text.trim()))) {
    const parsed = filled.map(({ text, number }) => ({ number, value: parse(text) }));
    const damaged = parsed.filter(({ value }) => value instanceof SyntaxError);
    const numbers = damaged.map(({ number }) => number);
    if (damaged.length) warn(`${file}: ${describeDamage(numbers, lines.length)}`);
    return asObjects(parsed.map(({ value }) => (value instanceof SyntaxError ? undefined : value)));
  }
  const whole = parse(source);
  if (!(whole instanceof SyntaxError)) return asObjects([whole]);
  const rest = parse(lines.slice(0, -1).join("\n"));
  if (rest instanceof SyntaxError || !isObject(rest)) throw notJson(whole);
  warn(`${file}: ${describeDamage([lines.length], lines.length)}`);
  return [rest];
}

/** The records on the first lines of a plain JSONL file. It costs the same however long the file is. */
export function readOpeningRecords(file: string): JsonObject[] {
  const [opening, descriptor] = [Buffer.alloc(OPENING_BYTES), openSync(file, "r")];
  try {
    const text = new TextDecoder().decode(opening.subarray(0, readSync(descriptor, opening)));
    return asObjects(text.split(/[\r\n]/).flatMap((line) => (line.startsWith("{") ? [tryParse(line)] : [])));
  } finally {
    closeSync(descriptor);
  }
}

/** Whether most lines look like records. In a JSON document few do, and the first only opens it. */
function isJsonLines(lines: string[]): boolean {
  const records = lines.filter((line) => line.startsWith("{") && line.endsWith("}"));
  return lines.length > 1 && !/^[{[]$/.test(lines[0] ?? "") && records.length >= lines.length / 2;
}

/** The value, or the parser's error. It throws only for JSON that is past a limit. */
function parse(source: string): unknown {
  checkJson(source);
  try {
    return parseExact(source);
  } catch (error) {
    if (error instanceof SyntaxError) return error;
    throw error;
  }
}

function describeDamage(numbers: number[], lastLine: number): string {
  const [first] = numbers;
  // An agent that is still running may be halfway through a line.
  if (first === lastLine) return `its last line is unfinished (line ${first}), and is left out`;
  if (numbers.length === 1) return `line ${first} is not valid JSON, and is left out`;
  const more = numbers.length > MOST_LINES_NAMED ? ` and ${formatCount(numbers.length - MOST_LINES_NAMED)} more` : "";
  return `lines ${numbers.slice(0, MOST_LINES_NAMED).join(", ")}${more} are not valid JSON, and are left out`;
}

function notJson(cause: SyntaxError): Error {
  // Only the position is taken from the parser's message: the rest quotes the file, which may hold secrets.
  const place = /position \d+/.exec(errorMessage(cause))?.[0];
  return new Error(`it is not valid JSON${place ? ` (at ${place})` : ""}`, { cause });
}
