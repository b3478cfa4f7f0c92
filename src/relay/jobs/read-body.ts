import type { Engine } from "../../engine/engine.ts";
import type { Format } from "../../formats/index.ts";
import type { JsonObject } from "../../util/json.ts";
import { joinPieces } from "../../util/json-pieces.ts";

/** What it takes to read a client's body. */
export interface BodyFormat {
  format: Format;
  contentEncoding: string | null;
  /** The model that the URL names. */
  modelInUrl?: string;
}

/** A client's body as the engine takes it, which is with its model, and the way back from a view to a body. */
export function readBody(
  { reader }: Engine,
  { format, modelInUrl }: BodyFormat,
  bytes: Uint8Array,
): { request: JsonObject; toBody(view: JsonObject): Uint8Array } {
  const sent = reader.parseBody(format, bytes);
  if (sent.model || !modelInUrl) return { request: sent, toBody: joinPieces };
  return { request: { ...sent, model: modelInUrl }, toBody: (view) => joinPieces({ ...view, model: sent.model }) };
}
