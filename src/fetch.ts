import { TRAITS } from "./agents/traits.ts";
import { createFetch, type LeantailFetchOptions } from "./serve/integrations/fetch.ts";

export type { LeantailFetchOptions };

/**
 * The proxy, in this process: a `fetch` to hand to the SDK of Anthropic, OpenAI or Google.
 *
 * @example
 * const client = new Anthropic({ fetch: leantailFetch({ engine }) });
 * await client.messages.create(request, { headers: { "x-leantail-session": sessionId, "x-leantail-user": user } });
 */
export function leantailFetch(options: LeantailFetchOptions = {}): typeof fetch & { close(): Promise<void> } {
  return createFetch(options, TRAITS);
}
