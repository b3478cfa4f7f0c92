import { isUtf8 } from "node:buffer";
import type { Served } from "../../base/config/with-windows.ts";
import { isNearby } from "../../base/network/is-nearby.ts";
import { readSign, type Sign, type Traits } from "../../core/traits.ts";
import { sha256 } from "../../core/transcript/hash.ts";
import type { EngineCall } from "../../engine/engine.ts";
import { OWNER } from "../../engine/reach/caller.ts";
import { type CloudName, findCloudAt } from "../../formats/providers/clouds.ts";
import { isClaudeLogin, listCredentials } from "../../formats/providers/credentials.ts";
import type { ModelCall, Wiring } from "./context.ts";
import type { BodyFormat } from "./jobs/read-body.ts";

/** Enough to tell two keys apart, and too few to stand for one. */
const DIGEST_DIGITS = 12;

/** All that is known of a model call without its body. It is plain data, which a job hands to the engine as it is. */
export interface CallFacts
  extends BodyFormat,
    Pick<EngineCall, "caller" | "client" | "wayIn" | "addsTools" | "placedIn" | "handover"> {
  /** Set where the route says whether the reply is a stream. */
  streams?: boolean;
  cloud?: CloudName;
  /** Set where this proxy only watches, whatever the settings say. */
  watch?: boolean;
  isSubAgent: boolean;
  /** Whether this is a token count, a title or the client's own compaction. The body may have to settle that. */
  isSide: boolean | "if it has no tools";
  /** The most bytes that the body may be decompressed to for now. */
  room?: number;
  /** The models that the cloud's replies have named, by the name that was asked for. */
  reportedModels?: Map<string, string>;
  /** The models for which this route has refused leantail's cache marks. */
  refuseMarks?: string[];
  /** The upstream has a private address. */
  isNearby: boolean;
  /** Unset where the upstream cannot be asked about its models. */
  listed?: {
    /** What it has said, by model, or null while it is being asked. */
    answers: Map<string, Served | null>;
    /** Which models it may know better than the table does: the unknown ones, the open ones too, or all. */
    about: "unknown" | "open" | "all";
  };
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

export function identify(
  wiring: Wiring,
  { route, request, url }: Pick<ModelCall, "route" | "request" | "url">,
): CallFacts {
  const { headers } = request;
  const { sender, label, subLabel, parent, isKind, isUnasked, longContext } = readSigns(wiring.traits, headers);
  const session = headers.get("x-leantail-session") || label || route.session;
  // A run's id is a secret too, so a session that began under one does not open to the key alone.
  const secrets = JSON.stringify(["leantail caller", route.run, listCredentials(headers, new URL(request.url))]);
  const known = { agent: sender?.name, ...wiring.describeAgent?.(route) };
  const compacts = known.agent ? wiring.traits.find(({ name }) => name === known.agent)?.compacts : undefined;
  const compaction = isKind("compaction") ? (isUnasked ? "automatic" : "other") : undefined;
  // A coding agent offers tools in every turn. Another client may never offer any.
  const offersTools = Boolean(route.run || route.agent || sender?.alwaysOffersTools);
  const isSubAgent = parent !== undefined || isKind("subAgent");
  return {
    format: route.format,
    path: route.path,
    streams: route.streams,
    contentEncoding: headers.get("content-encoding"),
    cloud: route.cloud ?? findCloudAt(url),
    isNearby: isNearby(url),
    wayIn: "relay",
    watch: wiring.watch,
    addsTools: { overMcp: Boolean(route.run) && !wiring.withoutMcp, isClaudeLogin: isClaudeLogin(headers) },
    caller: {
      user: readUser(headers),
      // Only a label: which cut a request inherits depends on its history alone.
      label: session ? [session, subLabel].filter(Boolean).join("/") : undefined,
      parent,
      credential: wiring.isOwner ? OWNER : sha256(secrets).slice(0, DIGEST_DIGITS),
      run: route.run,
    },
    client: { ...known, compacts, longContext, compaction },
    handover: isSubAgent ? undefined : wiring.handoverFor?.(route),
    isSubAgent,
    isSide: route.kind === "side" || isKind("compaction") || isKind("side") || (offersTools && "if it has no tools"),
  };
}
