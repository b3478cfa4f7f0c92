import { LRUCache } from "lru-cache";
import { stableStringify } from "../../base/json.ts";

// Given `max`, a cache would take all its room at once, and an app may make one of these for each request.
const LIMITS = { maxSize: 10_000, sizeCalculation: () => 1, ttl: 3_600_000 };

/** No server counts a chat's calls this far, so a longer id is not that of another call in the history. */
const FIRST_SUFFIX = 100_000;

export interface ToolCall {
  id?: string;
  input: unknown;
}

/** Some servers number the calls of each chat alike, so the input tells them apart too. */
const keyOf = ({ id, input }: ToolCall) => stableStringify([id, input]);

/** A framework runs a tool without saying which request's reply called it. Its middleware has seen that reply. */
export class PendingCalls {
  readonly #byKey = new LRUCache<string, { sessionIds: Set<string>; count: number }>(LIMITS);
  readonly #claimed = new LRUCache<string, true>(LIMITS);

  /** An id that no waiting call has. It only gains digits, since some models need their own form of id back. */
  claim(given: string): string {
    let id = given;
    for (let next = 1; this.#claimed.has(id); next++) id = `${given}${FIRST_SUFFIX + next}`;
    this.#claimed.set(id, true);
    return id;
  }

  add(call: ToolCall, sessionId: string): void {
    const { sessionIds = new Set<string>(), count = 0 } = this.#byKey.get(keyOf(call)) ?? {};
    this.#byKey.set(keyOf(call), { sessionIds: sessionIds.add(sessionId), count: count + 1 });
  }

  /** If two chats wait with the very same call, neither is told apart. */
  take(call: ToolCall): string | undefined {
    this.#claimed.delete(call.id ?? "");
    const pending = this.#byKey.get(keyOf(call));
    if (pending && !--pending.count) this.#byKey.delete(keyOf(call));
    return pending?.sessionIds.size === 1 ? [...pending.sessionIds][0] : undefined;
  }
}
