import type { SummaryModelSettings } from "../../base/config/schema.ts";
import { joinUrl } from "../../base/http.ts";
import { type Format, wireCodecFor } from "../../formats/index.ts";
import { postOwn } from "../../formats/post-own.ts";
import { hasOnlyOwnKeys } from "../../formats/providers/credentials.ts";

/** Returns a model's whole answer to the prompt. It throws where the answer was cut short, and stops at the signal. */
export type Summarize = (options: { prompt: string; signal: AbortSignal }) => Promise<string>;

/** A format's own provider, and the usual variable for its key. */
function makerOf(format: Format): { url: string; keyName: string } {
  const { endpoint, composer } = wireCodecFor(format);
  return { url: endpoint.defaultUpstream(composer.path, new Headers()).base, keyName: composer.variables.key };
}

function findProvider(name: string): { url: string; keyName: string } | undefined {
  if (name === "anthropic" || name === "openai") return makerOf(name === "openai" ? "openai-chat" : name);
  return name === "openrouter" ? { url: "https://openrouter.ai/api/v1", keyName: "OPENROUTER_API_KEY" } : undefined;
}

function chooseProvider({ provider, base_url, model = "" }: SummaryModelSettings): string {
  if (provider && provider !== "auto") return provider;
  if (base_url) return new URL(base_url).hostname === "api.anthropic.com" ? "anthropic" : "custom";
  if (model.includes("/")) return "openrouter";
  return model.startsWith("claude") ? "anthropic" : "openai";
}

export function chooseEndpoint(settings: SummaryModelSettings): { format: Format; url: URL; key?: string } {
  const name = chooseProvider(settings);
  const known = findProvider(name);
  const url = settings.base_url || known?.url;
  if (!url) throw new Error(`the provider ${name} needs auxiliary.compression.base_url`);
  // A provider's usual key goes to that provider alone.
  const usual = known && new URL(known.url).origin === new URL(url).origin ? known.keyName : undefined;
  const keyName = settings.key_env || settings.api_key_env || usual;
  const key = settings.api_key || (keyName && process.env[keyName]);
  if (keyName && !key) throw new Error(`${keyName} is not set`);
  const isMessages = settings.api_mode ? settings.api_mode.startsWith("anthropic") : name === "anthropic";
  const format = isMessages ? "anthropic" : "openai-chat";
  const { path, headers } = wireCodecFor(format).composer;
  if (!settings.base_url && !hasOnlyOwnKeys(new URL(url), new Headers(headers(key ?? ""))))
    throw new Error(`its key does not look like one for ${new URL(url).host}; set auxiliary.compression.base_url`);
  // A base URL for Chat Completions that has a path has its version in it, whatever that is called.
  const hasVersion = !isMessages && new URL(url).pathname !== "/";
  return { format, url: joinUrl(url, hasVersion ? path.replace("/v1", "") : path), key };
}

/** The model that `auxiliary.compression` names, if it names one. */
export function summaryModel(settings: SummaryModelSettings): Summarize | undefined {
  const { model, max_output_tokens, reasoning_effort, extra_body } = settings;
  if (!model) return undefined;
  return async ({ prompt, signal }) => {
    const target = chooseEndpoint(settings);
    const { composer, replies } = wireCodecFor(target.format);
    const asked = { model, maxOutputTokens: max_output_tokens || undefined, effort: reasoning_effort || undefined };
    const request = composer.request({ ...asked, tools: [], items: [composer.user(prompt)], isOneOff: true });
    const { status, reply } = await postOwn(target, JSON.stringify({ ...request, ...extra_body }), signal);
    // The body of an error may repeat the key.
    if (status !== 200) throw new Error(`it answered with status ${status}`);
    const { text, stop } = replies.answerIn(reply);
    if (stop !== "end_turn" && stop !== "stop") throw new Error(`it was cut short (${stop || "no stop reason"})`);
    return text;
  };
}
