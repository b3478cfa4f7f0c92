import { modelProfile, USUAL_CACHE } from "./models.ts";
import type { Config } from "./schema.ts";

/** The settings with the windows that a client or an upstream has named. One that the user has set comes first. */
export function withWindows(config: Config, windows: [model: string, tokens: number | null | undefined][]): Config {
  const added = windows
    .filter(([model, tokens]) => tokens && !config.models[model]?.context_length)
    .map(([model, context_length]) => [model, { ...config.models[model], context_length }]);
  return added.length ? { ...config, models: { ...config.models, ...Object.fromEntries(added) } } : config;
}

/** What an upstream has said of one model. */
export interface Served {
  window?: number;
  isSelfHosted?: boolean;
  /** How long the server keeps an unused model, and with it the cache. */
  keepsSeconds?: number;
}

/** The settings with what is known of a model's upstream. `isNearby` says that it has a private address. */
export function withServed(config: Config, model: string, served: Served & { isNearby?: boolean }): Config {
  const own = config.models[model];
  const withModel = (settings: typeof own) => ({ ...config, models: { ...config.models, [model]: { ...settings } } });
  if (own?.self_hosted ?? served.isSelfHosted) {
    // A setting cannot widen the window that the server has in force.
    const window = Math.min(served.window ?? Infinity, own?.context_length ?? Infinity);
    const context_length = Number.isFinite(window) ? window : undefined;
    return withModel({ cache_ttl_seconds: served.keepsSeconds, ...own, self_hosted: true, context_length });
  }
  // The table may have a host with no cache for this name, but every server that people run themselves has one.
  const mayBeSelfHosted = served.isNearby && own?.self_hosted === undefined;
  const hasUnlistedCache = mayBeSelfHosted && modelProfile(model, config).cacheRead === 1;
  const cache = { cache_read_ratio: USUAL_CACHE.cacheRead, cache_write_ratio: USUAL_CACHE.cacheWrite };
  const isSet = own?.cache_read_ratio !== undefined;
  return withWindows(hasUnlistedCache && !isSet ? withModel({ ...cache, ...own }) : config, [[model, served.window]]);
}
