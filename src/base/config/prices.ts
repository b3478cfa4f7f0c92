import { type ModelProfile, modelProfile } from "./models.ts";
import type { Config } from "./schema.ts";
import type { ServiceTier } from "./service-tiers.ts";

const tierAt = ({ tiers }: ModelProfile, promptTokens: number) => tiers.findLast(({ above }) => promptTokens > above);

/** What the providers charge for most models, as multiples of the usual price. */
const USUAL_FACTORS = { fast: 2, slow: 0.5 };

/** Dollars for one uncached input token and one output token. Undefined where neither a list nor the settings have them. */
export function findPrices(
  model: string,
  config: Config,
  promptTokens: number,
  served?: ServiceTier,
): { input: number; output: number } | undefined {
  const profile = modelProfile(model, config);
  const tier = tierAt(profile, promptTokens);
  const factor = (served === "fast" && profile.fastFactor) || (served ? USUAL_FACTORS[served] : 1);
  return tier && { input: (factor * tier.input) / 1e6, output: (factor * tier.output) / 1e6 };
}

/** What each token of a prompt of this size costs, as a multiple of what one of a small prompt does. */
export const priceFactor = (model: ModelProfile, promptTokens: number): number =>
  (tierAt(model, promptTokens)?.input ?? 0) / (model.tiers[0]?.input ?? 0) || 1;
