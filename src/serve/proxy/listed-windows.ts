import { LRUCache } from "lru-cache";
import type { Served } from "../../base/config/with-windows.ts";
import { HttpError } from "../../base/errors.ts";
import { formatCount } from "../../base/text.ts";
import {
  askServer,
  hasModelServersPort,
  isModelServersReply,
  listBeside,
  type SendQuestion,
} from "../../formats/providers/ask-server.ts";
import { findProviderAt } from "../../formats/providers/credentials.ts";
import type { ModelCall, Step } from "../relay/context.ts";
import { LACKS } from "../relay/jobs/prepare.ts";
import { forward } from "../relay/upstream.ts";

/** People start their own server again with another window, and a list may only have been out of reach. */
const ASK_AGAIN_MS = { selfHosted: 30_000, unanswered: 600_000 };

/** `served` is null until the first answer. */
type LookUp = { asking: Promise<Served>; served: Served | null; askAgainAt: number };

/** A question goes with the client's own credentials. */
const sendAs =
  ({ request }: ModelCall): SendQuestion =>
  (url, { method, signal, headers, body }) =>
    forward({
      url,
      request: { ...request, method, signal },
      headers: { "content-length": undefined, "content-encoding": undefined, "content-type": undefined, ...headers },
      body: body ? Buffer.from(body) : null,
    });

/** Asks upstreams for the windows that the table cannot know, and keeps the answers. */
export function listedWindows(): Step {
  const upstreams = new LRUCache<string, LRUCache<string, LookUp>>({
    max: 100,
    memoMethod: () => new LRUCache({ max: 50 }),
  });
  const modelsAt = (call: ModelCall) => upstreams.memo(call.url.origin + listBeside(call.url).pathname);

  function ask(call: ModelCall, model: string, when: "before the request" | "after it"): Promise<Served> {
    const earlier = modelsAt(call).get(model)?.served ?? null;
    const isBefore = when === "before the request";
    const note = (answer?: Served) => {
      const served = answer?.window || !earlier?.window ? (answer ?? earlier ?? {}) : earlier;
      const { window, isSelfHosted } = served;
      if (window && window !== earlier?.window)
        call.context.log(`${call.url.host} lists a window of ${formatCount(window)} tokens for ${model}`);
      // A server that was still starting, or had not loaded the model, can tell more once it has taken a request.
      const wasEarly = isBefore && !window && (!answer || isSelfHosted);
      const wait = isSelfHosted ? ASK_AGAIN_MS.selfHosted : window ? Infinity : ASK_AGAIN_MS.unanswered;
      Object.assign(lookUp, { served, askAgainAt: wasEarly ? 0 : Date.now() + wait });
      return served;
    };
    const asking = askServer(call.url, model, sendAs(call), { mayLoad: isBefore }).then(note, () => note());
    const lookUp: LookUp = { asking, served: earlier, askAgainAt: Infinity };
    modelsAt(call).set(model, lookUp);
    return asking;
  }

  return {
    prepare(call, next) {
      const { facts, url } = call;
      // No cloud lists windows beside its model routes.
      if (facts.cloud) return next();
      const answers = new Map(Array.from(modelsAt(call).entries(), ([model, { served }]) => [model, served]));
      const isModelServer = facts.isNearby && hasModelServersPort(url);
      facts.listed = { answers, about: findProviderAt(url) ? "unknown" : isModelServer ? "all" : "open" };
      return next().catch(async (error: unknown) => {
        if (!(error instanceof HttpError && error.status === LACKS.window)) throw error;
        const model = error.message;
        answers.set(model, await (modelsAt(call).get(model)?.asking ?? ask(call, model, "before the request")));
        return next();
      });
    },
    onAccepted(call, { isWindowUnknown, view: { model, stats } }, { reply }) {
      const earlier = modelsAt(call).get(model);
      const isDue = earlier ? Date.now() >= earlier.askAgainAt : isWindowUnknown || isModelServersReply(reply.headers);
      if (isDue && stats.mode !== "off") void ask(call, model, "after it");
    },
  };
}
