import type { JsonObject } from "../../../base/json.ts";
import { joinPieces } from "../../../base/json-pieces.ts";
import type { Engine } from "../../../engine/engine.ts";
import type { Format } from "../../../formats/index.ts";
import { findEndpointRoute, routesOf } from "../route.ts";

/** What it takes to read a client's body. */
export interface BodyFormat {
  format: Format;
  contentEncoding: string | null;
  /** The path of the route that it came by. */
  path?: string;
}

/** A client's body as the engine takes it, which is unwrapped and with its model, and the way back from a view to a body. */
export function readBody(
  { reader }: Engine,
  { format, path = "" }: BodyFormat,
  bytes: Uint8Array,
): { request: JsonObject; modelInUrl?: string; toBody(view: JsonObject): Uint8Array } {
  const { wrapper, model } = findEndpointRoute(path, routesOf(format)) ?? {};
  const parse = (source: Uint8Array) => reader.parseBody(format, source);
  const body = parse(bytes);
  const sent = wrapper ? wrapper.open(body, parse) : body;
  const request = sent.model || !model ? sent : { ...sent, model };
  return {
    request,
    modelInUrl: model,
    toBody(view) {
      const asSent = { ...view, model: sent.model };
      return joinPieces(wrapper ? wrapper.close(body, asSent) : asSent);
    },
  };
}
