import { type ModelProfile, modelProfile } from "./models.ts";
import type { Config } from "./schema.ts";

const tierAt = ({ tiers }: ModelProfile, promptTokens: number) => tiers.findLast(({ above }) => promptTokens > above);

/** Dollars for one uncached input token and one output token. Undefined where neither a list nor the settings have them. */
export function findPrices(
  model: string,
  config: Config,
  promptTokens: number,
): { input: number; output: number } | undefined {
  const tier = tierAt(modelProfile(model, config), promptTokens);
  return tier && { input: tier.input / 1e6, output: tier.output / 1e6 };
}

/** What each token of a prompt of this size costs, as a multiple of what one of a small prompt does. */
export const priceFactor = (model: ModelProfile, promptTokens: number): number =>
  (tierAt(model, promptTokens)?.input ?? 0) / (model.tiers[0]?.input ?? 0) || 1;
