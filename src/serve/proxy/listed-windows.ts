import { json } from "node:stream/consumers";
import { LRUCache } from "lru-cache";
import { HttpError } from "../../base/errors.ts";
import { asNumber, asObject, asObjects, asString } from "../../base/json.ts";
import { formatCount } from "../../base/text.ts";
import { PROVIDERS } from "../../formats/providers/providers.ts";
import type { ModelCall, Step } from "../relay/context.ts";
import { LACKS } from "../relay/jobs/prepare.ts";
import { forward } from "../relay/upstream.ts";

const ANSWER_MS = 3000;
const ASK_AGAIN_MS = 600_000;
const LEAST_WINDOW = 1000;
const FIELDS = PROVIDERS.flatMap(({ windowField }) => windowField ?? []);

type LookUp = { asking: Promise<number>; window: number | null };

/** The list of models that stands beside a model route. */
function listBeside({ url }: ModelCall): URL {
  const list = new URL(url);
  list.pathname = url.pathname
    .replace(/\/(chat\/completions|messages|responses)(\/\w+)?$/, "/models")
    .replace(/(?<=\/models)\/[^/]+:\w+$/, "");
  for (const name of ["beta", "alt"]) list.searchParams.delete(name);
  return list;
}

async function fetchWindow(call: ModelCall, model: string): Promise<number> {
  const request = { ...call.request, method: "GET", signal: AbortSignal.timeout(ANSWER_MS) };
  const dropped = { "content-length": undefined, "content-type": undefined, "content-encoding": undefined };
  const headers = { ...dropped, accept: "application/json", "accept-encoding": "identity" };
  const reply = await json((await forward({ url: listBeside(call), request, body: null, headers })).body);
  const listed = asObjects(asObject(reply).data ?? asObject(reply).models ?? reply);
  const entry = listed.find(({ id, name }) => [model, `models/${model}`].includes(asString(id ?? name)));
  return Math.floor(FIELDS.map((field) => asNumber(entry?.[field])).find((tokens) => tokens >= LEAST_WINDOW) ?? 0);
}

/** Asks upstreams for the windows of models that leantail does not know, and keeps the answers: 0 where one lists none. */
export function listedWindows(): Step {
  const upstreams = new LRUCache<string, LRUCache<string, LookUp>>({
    max: 100,
    memoMethod: () => new LRUCache({ max: 50 }),
  });
  const modelsAt = (call: ModelCall) => upstreams.memo(call.url.origin + listBeside(call).pathname);

  async function ask(call: ModelCall, model: string): Promise<number> {
    const models = modelsAt(call);
    const earlier = models.get(model);
    if (earlier) return earlier.asking;
    const lookUp: LookUp = { asking: fetchWindow(call, model).catch(() => 0), window: null };
    models.set(model, lookUp);
    const window = await lookUp.asking;
    lookUp.window = window;
    if (window) call.context.log(`${call.url.host} lists a window of ${formatCount(window)} tokens for ${model}`);
    // The list may only have been out of reach.
    else setTimeout(() => models.delete(model), ASK_AGAIN_MS).unref();
    return window;
  }

  return {
    prepare(call, next) {
      // No cloud lists windows beside its model routes.
      if (call.facts.cloud) return next();
      const known = new Map(Array.from(modelsAt(call).entries(), ([model, { window }]) => [model, window]));
      call.facts.listedWindows = known;
      return next().catch(async (error: unknown) => {
        if (!(error instanceof HttpError && error.status === LACKS.window)) throw error;
        known.set(error.message, await ask(call, error.message));
        return next();
      });
    },
    onAccepted: (call, { isWindowUnknown, view }) => void (isWindowUnknown && ask(call, view.model)),
  };
}
