import { HttpError, LeantailError } from "../../base/errors.ts";
import type { Traits } from "../../core/traits.ts";
import { combineHabits } from "../../core/transcript/conventions.ts";
import { type EngineOptions, engineFor } from "../../engine/library/share-engine.ts";
import { isSigned } from "../../formats/providers/credentials.ts";
import { PING_MS, type RelayContext } from "../relay/context.ts";
import { errorResponse } from "../relay/errors.ts";
import { RELAY_JOBS, runHere } from "../relay/jobs/index.ts";
import { refusedMarks } from "../relay/refused-marks.ts";
import { relay } from "../relay/relay.ts";
import { toResponse } from "../relay/reply.ts";
import { reportedModels } from "../relay/reported-models.ts";
import { matchRoute } from "../relay/route.ts";
import { throughFetch } from "../relay/upstream.ts";

export type LeantailFetchOptions = EngineOptions & {
  /** What sends the requests. The default is the global `fetch`. */
  fetch?: typeof fetch;
};

const SIGNED_ALREADY =
  "a request that is signed for AWS goes on uncut, as any edit would void its signature; put leantail before the signer: give the SDK skipAuth: true and fetch: leantailFetch({ fetch: yourSigningFetch })";

/** A header that a signature covers has to stay. */
function withoutOurHeaders({ headers }: Request, init?: RequestInit): RequestInit | undefined {
  const signed = /SignedHeaders=([^,]*)/.exec(headers.get("authorization") ?? "")?.[1]?.split(";") ?? [];
  const kept = [...headers].filter(([name]) => !name.startsWith("x-leantail-") || signed.includes(name));
  return kept.length < [...headers].length ? { ...init, headers: kept } : init;
}

/** The relay as a `fetch`, which sends each request to the URL that it has. */
export function createFetch(
  options: LeantailFetchOptions,
  traits: Traits[],
): typeof fetch & { close(): Promise<void> } {
  const engine = engineFor(options, combineHabits(traits));
  const send = options.fetch ?? fetch;
  const steps = [reportedModels(), refusedMarks()];
  const leanFetch: typeof fetch = async (input, init) => {
    // A Request takes the body with it, so the route is told from one that has none.
    const { url, method, headers } = input instanceof Request ? input : { url: input, method: "GET", headers: {} };
    const head = new Request(url, { method: init?.method ?? method, headers: init?.headers ?? headers });
    if (matchRoute(head).kind === "other") return send(input, withoutOurHeaders(head, init));
    if (isSigned(head)) {
      engine.warn(SIGNED_ALREADY);
      return send(input, withoutOurHeaders(head, init));
    }

    const context: RelayContext = {
      jobsFor: () => runHere(RELAY_JOBS, engine),
      config: () => engine.config,
      log: engine.warn,
      warn: engine.warn,
      emit: engine.emit,
      // What else the caller passed, such as a dispatcher, holds for every round.
      upstream: throughFetch((to, ours) => send(to, { ...init, ...ours })),
      wiring: { traits, isOwner: true },
      steps,
      pingMs: PING_MS,
    };
    const request = new Request(input, init);
    return relay(context, request).then(toResponse, (error: unknown) => {
      if (error instanceof HttpError || error instanceof LeantailError)
        return errorResponse(context.log, request, error);
      throw error;
    });
  };
  return Object.assign(leanFetch, { close: engine.close });
}
