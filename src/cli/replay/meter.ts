import type { Lifetime } from "../../core/policy/plan-marks.ts";
import { hashText } from "../../core/transcript/hash.ts";
import { estimateTokens } from "../../core/transcript/tokens.ts";
import type { Transcript } from "../../core/transcript/transcript.ts";
import type { Usage } from "../../formats/codec.ts";

/** A prompt up to some point: a key that identifies its content, and its size in tokens. */
export interface Prefix {
  key: string;
  tokens: number;
}

/** A prefix at the start of a view that leantail may have marked: the system prompt, or a block of the summary. */
export interface OpeningPrefix extends Prefix {
  mark?: Lifetime;
}

/** `marks` has the system prompt's first, then that of each of the summary's blocks. */
export function listOpening(
  { preamble }: Transcript,
  { blocks, marks, scale }: { blocks: string[]; marks: (Lifetime | undefined)[]; scale: number },
): OpeningPrefix[] {
  let { hash: key, tokens } = preamble;
  return ["", ...blocks].map((text, index) => {
    if (index) [key, tokens] = [hashText(key + text), tokens + estimateTokens(text)];
    return { key, tokens: tokens * scale, mark: marks[index] };
  });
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

/** A model of a prompt cache. A prompt hits where the system prompt, an earlier prompt or a marked block ended, within the cache's lifetime. */
export class Meter {
  readonly #expiry = new Map<string, Map<string, number>>();
  readonly #lastLong = new Set<string>();
  #last?: { expiry: Map<string, number>; keys: string[] };

  /** The usage that the provider would report for a call. Each `model` has its own cache. */
  charge(call: {
    prefixes: Prefix[];
    opening?: OpeningPrefix[];
    at: number;
    model: string;
    ttlMs: number;
    longMs?: number;
  }): Usage {
    const { prefixes, opening = [], at, model, ttlMs, longMs = 0 } = call;
    const expiry = this.#expiry.get(model) ?? new Map<string, number>();
    this.#expiry.set(model, expiry);
    const isLive = ({ key }: Prefix) => (expiry.get(key) ?? -Infinity) >= at;
    const hit = prefixes.slice(1).findLast(isLive) ?? [...prefixes.slice(0, 1), ...opening].findLast(isLive);
    const end = prefixes.at(-1);
    const [tokens, read] = [end?.tokens ?? 0, hit?.tokens ?? 0];
    const marked = opening.filter(({ mark }) => mark);
    // A long mark on a prefix that is cached already does not lengthen its life.
    const long = marked.filter((prefix) => prefix.mark === "long" && prefix.tokens > read && longMs > ttlMs);
    const entries = [prefixes[0], ...marked, hit, end].filter((prefix) => prefix !== undefined);
    for (const prefix of entries) if (!isLive(prefix)) this.#lastLong.delete(prefix.key);
    for (const { key } of long) this.#lastLong.add(key);
    const keys = entries.map(({ key }) => key);
    for (const key of keys) expiry.set(key, at + (this.#lastLong.has(key) ? longMs : ttlMs));
    this.#last = { expiry, keys };
    return toUsage({
      read: Math.min(read, tokens),
      written: tokens - read,
      long: (long.at(-1)?.tokens ?? read) - read,
    });
  }

  /** Renews what the last call left in the cache. The caller charges for the pings. */
  keepWarm(until: number): void {
    for (const key of this.#last?.keys ?? [])
      this.#last?.expiry.set(key, Math.max(until, this.#last.expiry.get(key) ?? 0));
  }
}

/** The usage of a prompt that is read from the cache in part, and written to it for the rest. */
export function toUsage({ read, written, long }: { read: number; written: number; long?: number }): Usage {
  const [cacheReadTokens, cacheWriteTokens] = [Math.max(0, Math.round(read)), Math.max(0, Math.round(written))];
  const usage = {
    promptTokens: cacheReadTokens + cacheWriteTokens,
    cacheReadTokens,
    cacheWriteTokens,
    outputTokens: 0,
  };
  return long ? { ...usage, longWriteTokens: Math.round(long) } : usage;
}
