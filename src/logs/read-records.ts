import { readFileSync, statSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { errorMessage } from "../util/errors.ts";
import { parseExact } from "../util/exact-json.ts";
import { asObjects, isObject, type JsonObject, tryParse } from "../util/json.ts";
import { checkJson, LIMITS, LimitError, refusePast } from "../util/limits.ts";
import { unzstd, ZSTD_MAGIC } from "../util/zstd.ts";

function unpacked(bytes: Buffer): Buffer {
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) return gunzipSync(bytes, { maxOutputLength: LIMITS.file.most });
  if (!ZSTD_MAGIC.equals(bytes.subarray(0, ZSTD_MAGIC.length))) return bytes;
  const chunks: Uint8Array[] = [];
  unzstd(LIMITS.file, (chunk) => chunks.push(chunk))(bytes, true);
  return Buffer.concat(chunks);
}

/** The records of a JSON or JSONL file, which may be packed with gzip or zstd. */
export function readRecords(file: string, warn: (message: string) => void): JsonObject[] {
  refusePast(LIMITS.file, statSync(file).size);
  const source = new TextDecoder().decode(unpacked(readFileSync(file))).trimEnd();
  if (!source) throw new Error("the file is empty");
  const lines = source.split(/\r\n?|\n/);
  const first = lines.findIndex((line) => line.trim());
  const isJsonLines = first < lines.length - 1 && isObject(tryParse(lines[first] ?? ""));
  const parse = (some: string[]) =>
    asObjects(
      isJsonLines
        ? some.map((line, index) => (line.trim() ? parseOrThrow(line, `line ${index + 1}`) : undefined))
        : [parseOrThrow(some.join("\n"), "it")],
    );
  try {
    return parse(lines);
  } catch (error) {
    // An agent that is still running may be halfway through a line.
    const rest = lines.slice(0, -1);
    if (error instanceof LimitError || !(isJsonLines || isObject(tryParse(rest.join("\n"))))) throw error;
    const records = parse(rest);
    warn(`${file}: its last line is unfinished, and is left out`);
    return records;
  }
}

function parseOrThrow(source: string, what: string): unknown {
  checkJson(source);
  try {
    return parseExact(source);
  } catch (error) {
    // Only the position is taken from the parser's message: the rest quotes the file, which may hold secrets.
    const place = /position \d+/.exec(errorMessage(error))?.[0];
    throw new Error(`${what} is not valid JSON${place ? ` (at ${place})` : ""}`, { cause: error });
  }
}
