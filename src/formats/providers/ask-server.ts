import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import type { Served } from "../../base/config/with-windows.ts";
import { HttpError } from "../../base/errors.ts";
import { asArray, asNumber, asObject, asObjects, asString, type JsonObject, tryParse } from "../../base/json.ts";
import { isNearby } from "../../base/network/is-nearby.ts";
import { PROVIDERS } from "./providers.ts";

// How an upstream tells a model's window. A server that people run themselves has the window that it was started with,
// whatever the model was trained for, and each kind tells that in a place of its own.

const ANSWER_MS = { question: 3000, load: 120_000 };
const LEAST_WINDOW = 1000;
const FIELDS = PROVIDERS.flatMap(({ windowField }) => windowField ?? []);
const OLLAMA_KEEPS_SECONDS = 300;

/** The ports of Ollama and LM Studio, which little else uses. */
export const hasModelServersPort = ({ port }: URL): boolean => port === "11434" || port === "1234";

export const isModelServersReply = (headers: Headers): boolean => headers.get("server") === "llama.cpp";

export type SendQuestion = (
  url: URL,
  question: { method: string; signal: AbortSignal; headers: Record<string, string>; body?: string },
) => Promise<{ status: number; body: Readable }>;

interface Inquiry {
  model: string;
  /** The models that it lists, and the one of those that was asked for. */
  listed: JsonObject[];
  entry?: JsonObject;
  /** A request for the model is about to follow. At any other time, to load it could push out one that is in use. */
  mayLoad: boolean;
  /** Calls a path under the server's root, with POST if there is a body. */
  ask(path: string, body?: JsonObject): Promise<JsonObject>;
}

const firstWindow = (...values: unknown[]) =>
  Math.floor(values.map((value) => asNumber(value)).find((tokens) => tokens >= LEAST_WINDOW) ?? 0) || undefined;

async function askLlamaCpp({ model, listed, entry, ask }: Inquiry): Promise<Served | undefined> {
  if (listed[0]?.owned_by !== "llamacpp") return undefined;
  // With one model, it answers to any name.
  const served = entry ?? listed.find(({ aliases }) => listed.length === 1 || asArray(aliases).includes(model));
  const window = firstWindow(asObject(served?.meta).n_ctx);
  const props = window ? {} : await ask(`/props?${new URLSearchParams({ model })}`);
  return { isSelfHosted: true, window: window ?? firstWindow(asObject(props.default_generation_settings).n_ctx) };
}

async function askLmStudio({ model, listed, ask }: Inquiry): Promise<Served | undefined> {
  if (listed[0]?.owned_by !== "organization_owner") return undefined;
  const loaded = asObjects((await ask("/api/v0/models")).data).find(({ id }) => id === model);
  return { isSelfHosted: true, window: firstWindow(loaded?.loaded_context_length) };
}

async function askOllama({ model, listed, mayLoad, ask }: Inquiry): Promise<Served | undefined> {
  const isAsked = (name: unknown) =>
    [model, `${model}:latest`].some((one) => one.toLowerCase() === asString(name).toLowerCase());
  // Every name in its list has a tag. A cloud model is only passed on, to a service that bills for it.
  const isOllama = listed.every(({ id }) => /:[\w.-]+$/.test(asString(id)));
  if (!isOllama || !listed.some(({ id }) => isAsked(id)) || /[:-]cloud$/.test(model)) return undefined;
  const running = (await ask("/api/ps")).models;
  if (!Array.isArray(running)) return undefined;
  let loaded = asObjects(running).find(({ name }) => isAsked(name));
  if (!loaded && mayLoad) {
    // It chooses the window when it loads the model. With no prompt this call only loads it, as the request is about to.
    await ask("/api/generate", { model });
    loaded = asObjects((await ask("/api/ps")).models).find(({ name }) => isAsked(name));
  }
  const secondsLeft = Math.round((Date.parse(asString(loaded?.expires_at)) - Date.now()) / 1000) || 0;
  const keepsSeconds = Math.max(OLLAMA_KEEPS_SECONDS, secondsLeft);
  return { isSelfHosted: true, window: firstWindow(loaded?.context_length), keepsSeconds };
}

/** The list of models that stands beside a model route. */
export function listBeside(route: URL): URL {
  const list = new URL(route);
  list.pathname = route.pathname
    .replace(/\/(chat\/completions|messages|responses)(\/\w+)?$/, "/models")
    .replace(/(?<=\/models)\/[^/]+:\w+$/, "");
  for (const name of ["beta", "alt"]) list.searchParams.delete(name);
  return list;
}

async function fetchJson(send: SendQuestion, url: URL, posted?: JsonObject): Promise<unknown> {
  const type = "application/json";
  const { status, body } = await send(url, {
    method: posted ? "POST" : "GET",
    signal: AbortSignal.timeout(posted ? ANSWER_MS.load : ANSWER_MS.question),
    headers: { accept: type, "accept-encoding": "identity", ...(posted && { "content-type": type }) },
    body: posted && JSON.stringify(posted),
  });
  const answer = await text(body);
  if (status >= 500) throw new HttpError(status, "the upstream is not ready");
  return tryParse(answer);
}

/** What the upstream of a model route says of a model. It throws where that is out of reach, or not ready. */
export async function askServer(
  route: URL,
  model: string,
  send: SendQuestion,
  { mayLoad = true } = {},
): Promise<Served> {
  const url = listBeside(route);
  const list = await fetchJson(send, url);
  const listed = asObjects(asObject(list).data ?? asObject(list).models ?? list);
  const entry = listed.find(({ id, name }) => [model, `models/${model}`].includes(asString(id ?? name)));
  const window = firstWindow(...FIELDS.map((field) => entry?.[field]));
  // Services that bill by the token run vLLM and SGLang too.
  if (window) return { window, isSelfHosted: isNearby(url) && ["vllm", "sglang"].includes(asString(entry?.owned_by)) };
  const ask: Inquiry["ask"] = async (path, body) => {
    const [pathname, search = ""] = path.split("?");
    const beside = { pathname: url.pathname.replace(/(\/v1)?\/models$/, "") + pathname, search };
    return asObject(await fetchJson(send, Object.assign(new URL(url), beside), body));
  };
  const inquiry = { model, listed, entry, mayLoad, ask };
  return (await askLlamaCpp(inquiry)) ?? (await askLmStudio(inquiry)) ?? (await askOllama(inquiry)) ?? {};
}
