import type { ModelProfile } from "../config/models.ts";
import type { Transcript } from "../transcript/transcript.ts";

/** A place in a prompt: what identifies everything up to there, and how many tokens that is. */
export interface Prefix {
  key: string;
  tokens: number;
}

export interface Totals {
  /** The cost of the input, net of cache reads and writes, in uncached input tokens. */
  bill: number;
  tokensSent: number;
  peakTokens: number;
}

/** The end of the system prompt, then the end of each message. */
export function prefixesOf({ preamble, messages }: Transcript, scale: number): Prefix[] {
  let tokens = preamble.tokens;
  let thoughts = 0;
  const ends = messages.map((message) => {
    tokens += message.tokens + message.thinkingTokens;
    // A node leaves thinking out, and the cache does not.
    if (message.source.thinking) thoughts++;
    return { key: `${message.node} ${thoughts}`, tokens: tokens * scale };
  });
  return [{ key: preamble.hash, tokens: preamble.tokens * scale }, ...ends];
}

/** A model of a prompt cache. A prompt hits where the system prompt or an earlier prompt ended, within the cache's lifetime. */
export class Meter {
  readonly totals: Totals = { bill: 0, tokensSent: 0, peakTokens: 0 };
  readonly #expiry = new Map<string, number>();

  /** One more round trip on a prompt that is in the cache, which adds `fetched` tokens to it. */
  chargeRecall({ promptTokens, fetched, model }: { promptTokens: number; fetched: number; model: ModelProfile }): void {
    this.totals.bill += promptTokens * model.cacheRead + fetched * model.cacheWrite;
  }

  /** Returns the size of the prompt. */
  charge({ prefixes, at, name, model }: { prefixes: Prefix[]; at: number; name: string; model: ModelProfile }): number {
    const hit = prefixes.findLast(({ key }) => (this.#expiry.get(`${name} ${key}`) ?? -Infinity) >= at);
    const end = prefixes.at(-1);
    for (const prefix of [prefixes[0], hit, end])
      if (prefix) this.#expiry.set(`${name} ${prefix.key}`, at + model.cacheTtlMs);

    const [tokens, read] = [end?.tokens ?? 0, hit?.tokens ?? 0];
    this.totals.bill += read * model.cacheRead + (tokens - read) * model.cacheWrite;
    this.totals.tokensSent += tokens;
    this.totals.peakTokens = Math.max(this.totals.peakTokens, tokens);
    return tokens;
  }
}
