/** The ways to be served that have a price of their own. `slow` is a batch, or spare capacity. */
export const SERVICE_TIERS = ["fast", "slow"] as const;
export type ServiceTier = (typeof SERVICE_TIERS)[number];

/** Reads a provider's name for a tier. Any other name has the usual price. */
export function readServiceTier(name: unknown): ServiceTier | undefined {
  if (typeof name !== "string") return undefined;
  if (/^(on_demand_)?(fast|priority)$/i.test(name)) return "fast";
  return /^(on_demand_)?(flex|batch)$/i.test(name) ? "slow" : undefined;
}
