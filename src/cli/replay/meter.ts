import type { Transcript } from "../../core/transcript/transcript.ts";
import type { Usage } from "../../formats/codec.ts";

/** A prompt up to some point: a key that identifies its content, and its size in tokens. */
export interface Prefix {
  key: string;
  tokens: number;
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
  readonly #expiry = new Map<string, Map<string, number>>();
  #last?: { expiry: Map<string, number>; keys: string[] };

  /** The usage that the provider would report for a call. Each `model` has its own cache. */
  charge({ prefixes, at, model, ttlMs }: { prefixes: Prefix[]; at: number; model: string; ttlMs: number }): Usage {
    const expiry = this.#expiry.get(model) ?? new Map<string, number>();
    this.#expiry.set(model, expiry);
    const hit = prefixes.findLast(({ key }) => (expiry.get(key) ?? -Infinity) >= at);
    const end = prefixes.at(-1);
    const keys = [prefixes[0], hit, end].flatMap((prefix) => prefix?.key ?? []);
    for (const key of keys) expiry.set(key, at + ttlMs);
    this.#last = { expiry, keys };
    const [tokens, read] = [end?.tokens ?? 0, hit?.tokens ?? 0];
    return toUsage({ read: Math.min(read, tokens), written: tokens - read });
  }

  /** Renews what the last call left in the cache. The caller charges for the pings. */
  keepWarm(until: number): void {
    for (const key of this.#last?.keys ?? []) this.#last?.expiry.set(key, until);
  }
}

/** The usage of a prompt that is read from the cache in part, and written to it for the rest. */
export function toUsage({ read, written }: { read: number; written: number }): Usage {
  const [cacheReadTokens, cacheWriteTokens] = [Math.max(0, Math.round(read)), Math.max(0, Math.round(written))];
  return { promptTokens: cacheReadTokens + cacheWriteTokens, cacheReadTokens, cacheWriteTokens, outputTokens: 0 };
}
