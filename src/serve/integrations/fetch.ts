import { HttpError, LeantailError, refuse } from "../../base/errors.ts";
import type { Traits } from "../../core/traits.ts";
import { combineHabits } from "../../core/transcript/conventions.ts";
import { type CallWork, callWork } from "../../engine/library/call-work.ts";
import { type EngineOptions, engineFor } from "../../engine/library/share-engine.ts";
import { isSigned } from "../../formats/providers/credentials.ts";
import { PING_MS, type RelayContext } from "../relay/context.ts";
import { errorResponse } from "../relay/errors.ts";
import { RELAY_JOBS, runHere } from "../relay/jobs/index.ts";
import { refusedMarks } from "../relay/refused-marks.ts";
import { relay } from "../relay/relay.ts";
import { type Reply, toResponse } from "../relay/reply.ts";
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

/** The relay waits for neither the usage nor the index, so here both are the call's own work. */
const jobsWithin = (work: CallWork): typeof RELAY_JOBS => ({
  ...RELAY_JOBS,
  async prepare(...given) {
    const prepared = await RELAY_JOBS.prepare(...given);
    if (prepared.kind !== "side") work.index(prepared.view.sessionId);
    return prepared;
  },
  observe: (...given) => work.add(RELAY_JOBS.observe(...given)),
  index: async () => {},
});

async function* thenEnd(body: Reply["body"], work: CallWork): AsyncGenerator<Uint8Array> {
  try {
    yield* body;
  } finally {
    await work.end();
  }
}

/** The relay as a `fetch`, which sends each request to the URL that it has. */
export function createFetch(
  options: LeantailFetchOptions,
  traits: Traits[],
): typeof fetch & { close(): Promise<void> } {
  // The other integrations take these. To pass over one here would put all users' chats together.
  if ("user" in options || "sessionId" in options)
    throw refuse("leantailFetch takes no user or sessionId; send the headers x-leantail-user and x-leantail-session");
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

    const work = callWork(engine);
    const context: RelayContext = {
      jobsFor: () => runHere(jobsWithin(work), engine),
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
    return relay(context, request).then(
      (reply) => toResponse({ ...reply, body: thenEnd(reply.body, work) }),
      async (error: unknown) => {
        await work.end();
        if (error instanceof HttpError || error instanceof LeantailError)
          return errorResponse(context.log, request, error);
        throw error;
      },
    );
  };
  return Object.assign(leanFetch, { close: engine.close });
}
