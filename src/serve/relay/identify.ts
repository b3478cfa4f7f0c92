import { isUtf8 } from "node:buffer";
import type { Client } from "../../base/config/compaction-points.ts";
import { readSign, type Sign, type Traits } from "../../core/traits.ts";
import { sha256 } from "../../core/transcript/hash.ts";
import { type Caller, OWNER } from "../../engine/reach/caller.ts";
import { listCredentials } from "../../formats/providers/credentials.ts";
import type { ModelCall } from "./context.ts";

/** Enough to tell two keys apart, and too few to stand for one. */
const DIGEST_DIGITS = 12;

/** What a request's route and headers say of who sends it, and of its kind. */
export interface Identity {
  caller: Caller;
  client: Client;
  isSubAgent: boolean;
  /** Whether this is a token count, a title or the client's own compaction. The body may have to settle that. */
  isSide: boolean | "if it has no tools";
}

/** `fetch` sends a name's letters as Latin-1 and most other clients as UTF-8, and `forget` must find it either way. */
function readUser(headers: Headers): string | undefined {
  const bytes = Buffer.from(headers.get("x-leantail-user") ?? "", "latin1");
  return bytes.toString(isUtf8(bytes) ? "utf8" : "latin1") || undefined;
}

/** Reads the signs of every agent, since a gateway on the way may pass on only some of an agent's headers. */
export function readSigns(traits: Traits[], headers: Headers) {
  const read = (pick: (one: Traits) => Sign | Sign[] | undefined) =>
    traits.flatMap((one) => pick(one) ?? []).flatMap((sign) => readSign(headers, sign) ?? []);
  const shows = (pick: Parameters<typeof read>[0]) => read(pick).length > 0;
  const [parent] = read((one) => (readSign(headers, one.subLabel) === undefined ? one.parent : one.label));
  return {
    sender: traits.find(({ recognisedBy }) => readSign(headers, recognisedBy) !== undefined),
    label: read(({ label }) => label).find(Boolean),
    subLabel: read(({ subLabel }) => subLabel).find(Boolean),
    parent,
    isKind: (kind: keyof NonNullable<Traits["kinds"]>) => shows(({ kinds }) => kinds?.[kind]),
    isUnasked: shows(({ compactsUnasked }) => compactsUnasked),
    longContext: shows(({ longContext }) => longContext),
  };
}

export function identify({ context, route, request }: Pick<ModelCall, "context" | "route" | "request">): Identity {
  const { headers, url } = request;
  const { sender, label, subLabel, parent, isKind, isUnasked, longContext } = readSigns(context.traits, headers);
  const session = headers.get("x-leantail-session") || label || route.session;
  // A run's id is a secret too, so a session that began under one does not open to the key alone.
  const secrets = JSON.stringify(["leantail caller", route.run, listCredentials(headers, new URL(url))]);
  const known = { agent: sender?.name, ...context.describeAgent?.(route) };
  const compacts = known.agent ? context.traits.find(({ name }) => name === known.agent)?.compacts : undefined;
  const compaction = isKind("compaction") ? (isUnasked ? "automatic" : "other") : undefined;
  // A coding agent offers tools in every turn. Another client may never offer any.
  const offersTools = Boolean(route.run || route.agent || sender?.alwaysOffersTools);
  return {
    caller: {
      user: readUser(headers),
      // Only a label: which cut a request inherits depends on its history alone.
      label: session ? [session, subLabel].filter(Boolean).join("/") : undefined,
      parent,
      credential: context.isOwner ? OWNER : sha256(secrets).slice(0, DIGEST_DIGITS),
      run: route.run,
    },
    client: { ...known, compacts, longContext, compaction },
    isSubAgent: parent !== undefined || isKind("subAgent"),
    isSide: route.kind === "side" || isKind("compaction") || isKind("side") || (offersTools && "if it has no tools"),
  };
}
