import { calcPrice } from "@pydantic/genai-prices";
import { LRUCache } from "lru-cache";
import { asNumber, asObject, asObjects } from "../util/json.ts";
import type { Config } from "./schema.ts";

type Listing = ReturnType<typeof calcPrice>;

const listings = new LRUCache<string, { listing: Listing }>({
  max: 200,
  memoMethod: (name) => ({ listing: calcPrice({ input_tokens: 0 }, name) }),
});

/**
 * A model's entry in the price list that comes with leantail. A gateway's prefix, such as `anthropic/`, and Claude
 * Code's `[1m]` suffix are removed from the name first.
 */
export function findListing(model: string): Listing {
  const name = model.slice(model.lastIndexOf("/") + 1).replace("[1m]", "");
  return listings.memo(name.toLowerCase().slice(0, 200)).listing;
}

/**
 * The price that applies to a prompt of this size. A listed price is a number, or has tiers that rise with the size.
 */
export function priceAt(price: unknown, promptTokens: number): number {
  const { base = price, tiers } = asObject(price);
  return asNumber(asObjects(tiers).findLast(({ start }) => promptTokens > asNumber(start))?.price ?? base);
}

/** Dollars for one uncached input token and one output token. Undefined where neither the list nor the settings have them. */
export function findPrices(
  model: string,
  config: Config,
  promptTokens: number,
): { input: number; output: number } | undefined {
  const own = config.models[model];
  const listed = findListing(model)?.model_price;
  if (!listed && own?.input_price === undefined) return undefined;
  return {
    input: (own?.input_price ?? priceAt(listed?.input_mtok, promptTokens)) / 1e6,
    output: (own?.output_price ?? priceAt(listed?.output_mtok, promptTokens)) / 1e6,
  };
}
