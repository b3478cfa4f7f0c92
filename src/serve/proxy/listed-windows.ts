import { json } from "node:stream/consumers";
import { LRUCache } from "lru-cache";
import { asNumber, asObject, asObjects, asString } from "../../base/json.ts";
import { formatCount } from "../../base/text.ts";
import { PROVIDERS } from "../../formats/providers/providers.ts";
import type { ModelCall, WindowLookUp } from "../relay/context.ts";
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
  const reply = await json((await forward({ context: {}, url: listBeside(call), request, body: null, headers })).body);
  const listed = asObjects(asObject(reply).data ?? asObject(reply).models ?? reply);
  const entry = listed.find(({ id, name }) => [model, `models/${model}`].includes(asString(id ?? name)));
  return Math.floor(FIELDS.map((field) => asNumber(entry?.[field])).find((tokens) => tokens >= LEAST_WINDOW) ?? 0);
}

/** The windows that upstreams list for models that leantail does not know. It is 0 where one lists none. */
export class ListedWindows implements WindowLookUp {
  readonly #upstreams = new LRUCache<string, LRUCache<string, LookUp>>({ max: 100 });

  #modelsAt(call: ModelCall) {
    const { origin, pathname } = listBeside(call);
    const models = this.#upstreams.get(origin + pathname) ?? new LRUCache<string, LookUp>({ max: 50 });
    this.#upstreams.set(origin + pathname, models);
    return models;
  }

  known(call: ModelCall): Map<string, number | null> {
    return new Map(Array.from(this.#modelsAt(call).entries(), ([model, { window }]) => [model, window]));
  }

  async ask(call: ModelCall, model: string): Promise<number> {
    const models = this.#modelsAt(call);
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
}
