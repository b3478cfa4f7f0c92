import { LRUCache } from "lru-cache";
import { findListing, priceAt } from "./prices.ts";
import type { Config } from "./schema.ts";

/** Cache prices are multiples of the price of one uncached input token. */
export interface ModelProfile {
  contextLength: number;
  cacheRead: number;
  cacheWrite: number;
  cacheTtlMs: number;
  /** Whether the model refuses a thinking block whose prefix has changed. */
  bindsThinking: boolean;
}

const MINUTE = 60_000;

// An unknown model is assumed to have a small window and an ordinary cache, as those are the safer guesses.
const UNKNOWN: ModelProfile = {
  contextLength: 128_000,
  cacheRead: 0.1,
  cacheWrite: 1.25,
  cacheTtlMs: 5 * MINUTE,
  bindsThinking: false,
};

const CLAUDE_NAME = /(fable|mythos|opus|sonnet|haiku)-(\d{1,2})(?:[.-](\d)(?!\d))?(?!\d)/;

/** 4.6 for `claude-sonnet-4-6`, and 0 for a Claude whose name has another form. Undefined for any other model. */
export function readClaudeVersion(model: string): number | undefined {
  const [, family, major, minor = 0] = CLAUDE_NAME.exec(model) ?? [];
  if (family) return Number(`${major}.${minor}`);
  return model.includes("claude") ? 0 : undefined;
}

function claudeProfile(name: string): Partial<ModelProfile> | undefined {
  const [match, version] = [CLAUDE_NAME.exec(name), readClaudeVersion(name)];
  if (version === undefined) return undefined;
  if (!match) return { contextLength: 200_000 };
  const frontier = match[1] === "fable" || match[1] === "mythos";
  const bindsThinking = version >= (frontier ? 5.1 : 5.5);
  const discount = frontier ? 0.025 : 0.05;
  return {
    contextLength: version >= 4.6 || name.includes("[1m]") ? 1_000_000 : 200_000,
    cacheRead: bindsThinking && match[1] !== "haiku" ? discount : 0.1,
    bindsThinking,
  };
}

function gptProfile(name: string): Partial<ModelProfile> | undefined {
  const version = Number(/gpt-(\d(?:\.\d)?)(?!\d)/.exec(name)?.[1]);
  if (!(version >= 5)) return undefined;
  const small = version < 5.4 || (version === 5.4 && /mini|nano/.test(name));
  return {
    contextLength: small ? 400_000 : 1_050_000,
    cacheRead: version >= 6.1 ? 0.05 : 0.1,
    ...(version >= 5.6 ? { cacheWrite: 1.25, cacheTtlMs: 30 * MINUTE } : { cacheWrite: 1, cacheTtlMs: 10 * MINUTE }),
  };
}

function priceListProfile(name: string): Partial<ModelProfile> {
  const entry = findListing(name);
  const input = priceAt(entry?.model_price.input_mtok, 0);
  const ratio = (price: unknown) => priceAt(price, 0) / input || 1;
  const familyWindow = /gemini-(2\.5|[3-9])/.test(name) ? 1_048_576 : /deepseek-v[4-9]/.test(name) ? 1_000_000 : 0;
  const contextLength = familyWindow || entry?.model.context_window;
  return {
    ...(contextLength ? { contextLength } : {}),
    ...(entry && input > 0
      ? {
          cacheRead: ratio(entry.model_price.cache_read_mtok),
          cacheWrite: Math.max(1, ratio(entry.model_price.cache_write_mtok)),
        }
      : {}),
  };
}

// Claude and GPT profiles are derived from the version number in the name, so a model that is newer than the price list
// gets the figures of the nearest version.
const builtIn = new LRUCache<string, ModelProfile>({
  max: 200,
  memoMethod: (name) => ({ ...UNKNOWN, ...(claudeProfile(name) ?? gptProfile(name) ?? priceListProfile(name)) }),
});

/**
 * A model's figures, with the user's overrides. `asked` is the cache lifetime and write price that the request itself
 * asks for, if any, and takes precedence.
 */
export function modelProfile(model: string, config: Config, asked?: { ttlMs: number; write: number }): ModelProfile {
  const known = builtIn.memo(model.toLowerCase());
  const own = config.models[model];
  return {
    contextLength: own?.context_length ?? known.contextLength,
    cacheRead: own?.cache_read_ratio ?? known.cacheRead,
    cacheWrite: asked?.write ?? own?.cache_write_ratio ?? known.cacheWrite,
    cacheTtlMs: asked?.ttlMs ?? (own?.cache_ttl_seconds ?? known.cacheTtlMs / 1000) * 1000,
    bindsThinking: own?.binds_thinking ?? known.bindsThinking,
  };
}

/** Whether the model's context length is known. If it is not, leantail uses a default. */
export function isKnownModel(model: string, config: Config): boolean {
  const name = model.toLowerCase();
  return Boolean(
    config.models[model]?.context_length ??
      (claudeProfile(name) ?? gptProfile(name) ?? priceListProfile(name)).contextLength,
  );
}
