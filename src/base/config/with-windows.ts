import type { Config } from "./schema.ts";

/** The settings with the windows that a client or an upstream has named. One that the user has set comes first. */
export function withWindows(config: Config, windows: [model: string, tokens: number | null | undefined][]): Config {
  const added = windows
    .filter(([model, tokens]) => tokens && !config.models[model]?.context_length)
    .map(([model, context_length]) => [model, { ...config.models[model], context_length }]);
  return added.length ? { ...config, models: { ...config.models, ...Object.fromEntries(added) } } : config;
}
