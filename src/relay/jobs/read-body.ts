import type { Format } from "../../formats/index.ts";
import { parseExact } from "../../util/exact-json.ts";
import { asObject, type JsonObject } from "../../util/json.ts";
import { checkJson } from "../../util/limits.ts";

/** What it takes to read a client's body. */
export interface BodyFormat {
  format: Format;
  contentEncoding: string | null;
}

export function parseBody(bytes: Uint8Array): JsonObject {
  const text = new TextDecoder().decode(bytes);
  checkJson(text);
  return asObject(parseExact(text));
}
