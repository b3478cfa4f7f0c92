import { send } from "../base/http.ts";
import { asObject, tryParse } from "../base/json.ts";
import { type Format, wireCodecFor } from "./index.ts";

/** Posts a request that leantail has composed for itself, and reads the whole reply. */
export async function postOwn(to: { format: Format; url: URL; key?: string }, body: string, signal: AbortSignal) {
  const headers = { "content-type": "application/json", ...wireCodecFor(to.format).composer.headers(to.key ?? "") };
  const response = await send(to.url, { method: "POST", headers, body, signal });
  const text = await response.body.text();
  return { status: response.statusCode, text, reply: asObject(tryParse(text)) };
}
