import { readServiceTier, type ServiceTier } from "../../base/config/service-tiers.ts";
import { asObject } from "../../base/json.ts";

/** Anthropic's own `priority` is capacity that was bought ahead, and has no price for each token. */
export function readTier(usage: unknown): ServiceTier | undefined {
  const { speed, service_tier: tier } = asObject(usage);
  return readServiceTier(tier === "batch" ? tier : speed);
}
