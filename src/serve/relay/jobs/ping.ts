import { parseExact, stringifyExact } from "../../../base/exact-json.ts";
import { asObject } from "../../../base/json.ts";
import { bodyLimit } from "../../../base/limits.ts";
import type { Engine } from "../../../engine/engine.ts";
import { tellOfUsage } from "../../../engine/observe.ts";
import type { Usage } from "../../../formats/codec.ts";
import { wireCodecFor } from "../../../formats/index.ts";
import type { PingClaim } from "../../../store/sql/ledger.ts";
import { decompress } from "../bodies.ts";
import type { JobOptions } from "./index.ts";
import type { BodyFormat } from "./read-body.ts";

/** The request that renews the cache of a view that was sent. Undefined where there is none, or it is no longer ours to send. */
export async function preparePing(
  { store, config }: Engine,
  { format, contentEncoding, ...claim }: BodyFormat & PingClaim,
  { body = [] }: JobOptions,
): Promise<{ body: Uint8Array } | undefined> {
  const sent = new TextDecoder().decode(await decompress(body, contentEncoding, bodyLimit(config.limits)));
  const ping = wireCodecFor(format).endpoint.toPing?.(asObject(parseExact(sent)));
  return ping && (await store.claimPing(claim)) ? { body: new TextEncoder().encode(stringifyExact(ping)) } : undefined;
}

export function billPing(
  engine: Engine,
  { sessionId, usage, ...bill }: { sessionId: string; view: string; model: string; at: number; usage: Usage },
): Promise<void> {
  tellOfUsage(engine, bill.model, usage);
  return engine.store.observe({ sessionId, bill: { ...bill, ...usage, ping: true } });
}
