import { readClaudeVersion } from "../../base/config/model-terms.ts";
import type { Config } from "../../base/config/schema.ts";
import { LeantailError } from "../../base/errors.ts";
import { joinUrl } from "../../base/http.ts";
import { isLoopback } from "../../base/network/is-loopback.ts";
import { type Format, wireCodecFor } from "../../formats/index.ts";
import { findProviderAt } from "../../formats/providers/credentials.ts";
import { isOpenAiReasoner } from "../../formats/shared/openai.ts";
import { checkDefault, checkDestination } from "../../serve/relay/check-destination.ts";

/** Where a live command sends its requests. */
export interface Target {
  model: string;
  format: Format;
  url: URL;
  /** The key, and the variable that it came from. Both are empty where a local server gets none. */
  key: string;
  keyName: string;
}

export interface TargetOptions {
  model: string;
  format?: Format;
  upstream?: string;
  keyEnv?: string;
}

function guessFormat({ model, upstream }: TargetOptions, config: Config, env: NodeJS.ProcessEnv): Format {
  // A name with a slash is a gateway's.
  if (model.includes("/")) return "openai-chat";
  if (readClaudeVersion(model) !== undefined) return "anthropic";
  // Google and gateways serve Gemini over Chat Completions too, so a base URL that may be for that keeps to it.
  const chatBase = upstream ?? config.upstreams["openai-chat"] ?? env.OPENAI_BASE_URL;
  if (model.startsWith("gemini-") && !chatBase) return "gemini";
  return isOpenAiReasoner(model) ? "openai-responses" : "openai-chat";
}

export function chooseTarget(options: TargetOptions, config: Config, env: NodeJS.ProcessEnv): Target {
  const { model, format = guessFormat(options, config, env), keyEnv } = options;
  const { composer, endpoint } = wireCodecFor(format);
  const { variables } = composer;
  const path = composer.path.replace("{model}", encodeURIComponent(model));
  const base = options.upstream ?? config.upstreams[format] ?? env[variables.baseUrl];
  if (base && !(/^https?:\/\//.test(base) && URL.canParse(base)))
    throw new LeantailError("invalid_input", `${variables.baseUrl} is no http or https URL`);
  const usual = new URL(endpoint.defaultUpstream(path, new Headers()).base);
  const url = joinUrl(base || usual.href, path);
  const provider = findProviderAt(url);
  // The usual variable holds the usual provider's key. Another provider that we know has a variable of its own.
  const isOther = provider && provider !== findProviderAt(usual);
  if (options.upstream && !provider && !keyEnv && !isLoopback(url.hostname))
    throw new LeantailError("invalid_input", `say with --key-env which variable holds the key for ${url.host}`);
  const keyName = keyEnv ?? (isOther ? `${provider.name.toUpperCase().replace(/\W/g, "_")}_API_KEY` : variables.key);
  const key = env[keyName]?.trim() ?? "";
  if (!key && (keyEnv || !isLoopback(url.hostname)))
    throw new LeantailError("invalid_input", `${keyName} is not set; set it, or name another variable with --key-env`);
  // An error of the HTTP client's would quote the header.
  if (/[^\x21-\x7e]/.test(key))
    throw new LeantailError("invalid_input", `${keyName} holds a character that no key has`);
  for (const check of [checkDestination, ...(base ? [] : [checkDefault])])
    check(url, { format, kind: "turn", path }, new Headers(composer.headers(key)));
  return { model, format, url, key, keyName: key && keyName };
}
