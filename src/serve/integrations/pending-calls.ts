import { LRUCache } from "lru-cache";

const MOST_PENDING = 10_000;
const PATIENCE_MS = 3_600_000;

/** A framework runs a tool without saying which request's reply called it. Its middleware has seen that reply. */
export class PendingCalls {
  readonly #byId = new LRUCache<string, { sessionIds: Set<string>; count: number }>({
    max: MOST_PENDING,
    ttl: PATIENCE_MS,
  });

  add(callId: string, sessionId: string): void {
    const { sessionIds = new Set<string>(), count = 0 } = this.#byId.get(callId) ?? {};
    this.#byId.set(callId, { sessionIds: sessionIds.add(sessionId), count: count + 1 });
  }

  /** Some servers give every call the same id. If two chats wait under one, neither is told apart. */
  take(callId: string): string | undefined {
    const pending = this.#byId.get(callId);
    if (pending && !--pending.count) this.#byId.delete(callId);
    return pending?.sessionIds.size === 1 ? [...pending.sessionIds][0] : undefined;
  }
}
