import { isUtf8 } from "node:buffer";
import { sha256 } from "../../core/transcript/hash.ts";
import { type Caller, OWNER } from "../../engine/reach/caller.ts";
import { listCredentials } from "../../formats/providers/credentials.ts";
import { readParentLabel, readSessionLabel } from "./client-hints.ts";
import type { ModelCall } from "./context.ts";

/** Enough to tell two keys apart, and too few to stand for one. */
const DIGEST_DIGITS = 12;

/** `fetch` sends a name's letters as Latin-1 and most other clients as UTF-8, and `forget` must find it either way. */
function readUser(headers: Headers): string | undefined {
  const bytes = Buffer.from(headers.get("x-leantail-user") ?? "", "latin1");
  return bytes.toString(isUtf8(bytes) ? "utf8" : "latin1") || undefined;
}

export function identifyCaller({ context, route, request }: Pick<ModelCall, "context" | "route" | "request">): Caller {
  const { headers, url } = request;
  // A run's id is a secret too, so a session that began under one does not open to the key alone.
  const secrets = JSON.stringify(["leantail caller", route.run, listCredentials(headers, new URL(url))]);
  return {
    user: readUser(headers),
    label: readSessionLabel(route, headers),
    parent: readParentLabel(headers),
    credential: context.isOwner ? OWNER : sha256(secrets).slice(0, DIGEST_DIGITS),
    run: route.run,
  };
}
