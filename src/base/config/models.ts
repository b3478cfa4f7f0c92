import { LRUCache } from "lru-cache";
import { findFastPrice, findListings } from "./model-listings.ts";
import { findTerms, type ModelTerms } from "./model-terms.ts";
import type { Config } from "./schema.ts";

/** Dollars for a million tokens, in a prompt of more than `above` tokens. */
interface Tier {
  above: number;
  input: number;
  output: number;
}

export interface ModelProfile extends ModelTerms {
  contextLength: number;
  cacheRead: number;
  cacheWrite: number;
  cacheTtlMs: number;
  bindsThinking: boolean;
  /** The smallest prompts first. Empty where no price is known. */
  tiers: Tier[];
  isPriceEstimated: boolean;
  /** The user runs its server, so a prompt costs time and no money. */
  isSelfHosted?: boolean;
  /** Where each figure came from, in words for the user. */
  sources: Record<"window" | "price" | "cache" | "lifetime", string>;
}

// An unknown model is assumed to have a small window and an ordinary cache, as those are the safer guesses.
export const USUAL_CACHE = { cacheRead: 0.1, cacheWrite: 1.25, cacheTtlMs: 300_000 };
const USUAL_WINDOW = 128_000;
const SOURCES = {
  guess: "a guess",
  terms: "leantail's rule for its family",
  settings: "your settings",
  selfHosted: "leantail's rule for a self-hosted server",
};
const LONG_CONTEXT = { suffix: "[1m]", tokens: 1_000_000 };

function describeModel(given: string): ModelProfile {
  const name = given.replace(LONG_CONTEXT.suffix, "");
  const [terms, listings] = [findTerms(name), findListings(name)];
  const priced = listings.find(({ price }) => price);
  const [input = 0, output = 0, read = 0, write = 0] = priced?.price ?? [];
  const ratio = (price: number) => Number((price / input).toPrecision(6));
  // A list has 0 where it knows of no cache price, so the family's rule counts for more than that.
  const listsCache = input > 0 && (read > 0 || terms.cacheRead === undefined);
  const timed = listings.find(({ ttl }) => ttl);
  // One host's window need not be another's, so the maker's rule comes before any listing but that of this very name.
  const windows = [
    ...listings.filter(({ isExact }) => isExact),
    { window: terms.contextLength, source: SOURCES.terms },
    ...listings,
  ].filter(({ window }) => window);
  const asksForLong = name !== given && (windows[0]?.window ?? 0) < LONG_CONTEXT.tokens;
  const sized = asksForLong ? { window: LONG_CONTEXT.tokens, source: "its name" } : windows[0];
  const fastPrice = findFastPrice(name);
  const steps = priced ? [[-1, input, output], ...(priced.tiers ?? [])] : [];
  return {
    ...USUAL_CACHE,
    bindsThinking: false,
    ...(timed?.ttl && { cacheTtlMs: timed.ttl * 1000 }),
    ...terms,
    contextLength: sized?.window ?? USUAL_WINDOW,
    ...(listsCache && { cacheRead: ratio(read) || 1, cacheWrite: Math.max(terms.cacheWrite ?? 1, ratio(write)) }),
    ...(fastPrice && input && { fastFactor: ratio(fastPrice) }),
    tiers: steps.map(([above = 0, input = 0, output = 0]) => ({ above, input, output })),
    isPriceEstimated: Boolean(priced?.isEstimate),
    sources: {
      window: sized?.source ?? SOURCES.guess,
      price: priced?.source ?? "",
      cache: (listsCache && priced?.source) || (terms.cacheRead ? SOURCES.terms : SOURCES.guess),
      lifetime: terms.cacheTtlMs ? SOURCES.terms : (timed?.source ?? SOURCES.guess),
    },
  };
}

/**
 * Whatever the name suggests, such a server has a prefix cache that needs no marks, costs nothing to write and does not
 * expire. Cached text costs only the little by which it slows each new token.
 */
const asSelfHosted = ({ contextLength, needsReplyAfterResults, sources }: ModelProfile): ModelProfile => ({
  contextLength,
  needsReplyAfterResults,
  cacheRead: 0.05,
  cacheWrite: 1,
  cacheTtlMs: 86_400_000,
  bindsThinking: false,
  refusesPings: true,
  tiers: [],
  isPriceEstimated: false,
  isSelfHosted: true,
  sources: { window: sources.window, price: "", cache: SOURCES.selfHosted, lifetime: SOURCES.selfHosted },
});

const builtIn = new LRUCache<string, ModelProfile>({ max: 200, memoMethod: describeModel });

/**
 * A model's figures, with the user's overrides. `cache` is the cache lifetime and write price that the request itself
 * asks for, if any, and takes precedence.
 */
export function modelProfile(model: string, config: Config, cache?: { ttlMs: number; write: number }): ModelProfile {
  const own = config.models[model];
  const listed = builtIn.memo((own?.same_as ?? model).toLowerCase().slice(0, 200));
  const [known, asked] = own?.self_hosted ? [asSelfHosted(listed)] : [listed, cache];
  if (!own && !asked) return known;
  const { input_price: input, output_price: output } = own ?? {};
  const tiers =
    input === undefined
      ? known.tiers.map((tier) => ({ ...tier, output: output ?? tier.output }))
      : [{ above: -1, input, output: output ?? known.tiers[0]?.output ?? 0 }];
  const source = (setting: unknown, otherwise: string) => (setting === undefined ? otherwise : SOURCES.settings);
  return {
    ...known,
    contextLength: own?.context_length ?? known.contextLength,
    cacheRead: own?.cache_read_ratio ?? known.cacheRead,
    cacheWrite: asked?.write ?? own?.cache_write_ratio ?? known.cacheWrite,
    cacheTtlMs: asked?.ttlMs ?? (own?.cache_ttl_seconds ?? known.cacheTtlMs / 1000) * 1000,
    bindsThinking: own?.binds_thinking ?? known.bindsThinking,
    tiers,
    isPriceEstimated: known.isPriceEstimated && input === undefined,
    sources: {
      window: source(own?.context_length, known.sources.window),
      price: source(input ?? output, known.sources.price),
      cache: source(own?.cache_read_ratio ?? own?.cache_write_ratio, known.sources.cache),
      lifetime: source(own?.cache_ttl_seconds, known.sources.lifetime),
    },
  };
}

/** Whether anything is known of the model's window. */
export const isKnownModel = (model: string, config: Config): boolean =>
  modelProfile(model, config).sources.window !== SOURCES.guess;
