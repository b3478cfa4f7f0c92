import type { ModelProfile } from "../config/models.ts";
import type { Usage } from "../formats/codec.ts";
import type { Transcript } from "../transcript/transcript.ts";

/** A prompt up to some point: a key that identifies its content, and its size in tokens. */
export interface Prefix {
  key: string;
  tokens: number;
}

export interface Totals {
  /** The cost of the input, net of cache reads and writes, in uncached input tokens. */
  bill: number;
  /** The same at list prices. A model with no known price adds nothing. */
  dollars: number;
  tokensSent: number;
  peakTokens: number;
}

/** What a model charges. `price` gives the dollars for one uncached token, in a prompt of that size. */
export interface Tariff extends Pick<ModelProfile, "cacheRead" | "cacheWrite" | "cacheTtlMs" | "refusesPings"> {
  price(promptTokens: number): number;
}

/** The prefixes that a cache could hold: one that ends after the system prompt, then one after each message. */
export function listPrefixes({ preamble, messages }: Transcript, scale: number): Prefix[] {
  let tokens = preamble.tokens;
  let thoughts = 0;
  const ends = messages.map((message) => {
    tokens += message.tokens + message.thinkingTokens;
    // A node's hash ignores thinking, but a provider's cache does not, so the key also counts the messages that have
    // it.
    if (message.source.thinking) thoughts++;
    return { key: `${message.node} ${thoughts}`, tokens: tokens * scale };
  });
  return [{ key: preamble.hash, tokens: preamble.tokens * scale }, ...ends];
}

/** A model of a prompt cache. A prompt hits where the system prompt or an earlier prompt ended, within the cache's lifetime. */
export class Meter {
  readonly totals: Totals = { bill: 0, dollars: 0, tokensSent: 0, peakTokens: 0 };
  readonly #expiry = new Map<string, Map<string, number>>();
  #last?: { expiry: Map<string, number>; keys: string[] };

  /** Charges for a recall: one more model call, which reads the prompt from the cache and adds `fetched` tokens. */
  chargeRecall({ promptTokens, fetched, tariff }: { promptTokens: number; fetched: number; tariff: Tariff }): void {
    this.#bill(promptTokens, fetched, tariff);
  }

  /** Charges for a call, and returns the usage that the provider would report. Each model `name` has its own cache. */
  charge({ prefixes, at, name, tariff }: { prefixes: Prefix[]; at: number; name: string; tariff: Tariff }): Usage {
    const expiry = this.#expiry.get(name) ?? new Map<string, number>();
    this.#expiry.set(name, expiry);
    const hit = prefixes.findLast(({ key }) => (expiry.get(key) ?? -Infinity) >= at);
    const end = prefixes.at(-1);
    const keys = [prefixes[0], hit, end].flatMap((prefix) => prefix?.key ?? []);
    for (const key of keys) expiry.set(key, at + tariff.cacheTtlMs);
    this.#last = { expiry, keys };

    const [tokens, read] = [end?.tokens ?? 0, hit?.tokens ?? 0];
    this.#bill(read, tokens - read, tariff);
    this.totals.tokensSent += tokens;
    this.totals.peakTokens = Math.max(this.totals.peakTokens, tokens);
    return { promptTokens: tokens, cacheReadTokens: read, cacheWriteTokens: tokens - read, outputTokens: 0 };
  }

  /** Renews what the last call left in the cache. The caller charges for the pings. */
  keepWarm(until: number): void {
    for (const key of this.#last?.keys ?? []) this.#last?.expiry.set(key, until);
  }

  #bill(read: number, written: number, { cacheRead, cacheWrite, price }: Tariff): void {
    const units = read * cacheRead + written * cacheWrite;
    this.totals.bill += units;
    this.totals.dollars += units * price(read + written);
  }
}
