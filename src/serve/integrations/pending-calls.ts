import { LRUCache } from "lru-cache";
import { stableStringify } from "../../base/json.ts";

const MOST_PENDING = 10_000;
const PATIENCE_MS = 3_600_000;

export interface ToolCall {
  id?: string;
  input: unknown;
}

/** Some servers number the calls of each chat alike, so the input tells them apart too. */
const keyOf = ({ id, input }: ToolCall) => stableStringify([id, input]);

/** A framework runs a tool without saying which request's reply called it. Its middleware has seen that reply. */
export class PendingCalls {
  // Given `max`, it would take all its room at once, and an app may make one of these for each request.
  readonly #byKey = new LRUCache<string, { sessionIds: Set<string>; count: number }>({
    maxSize: MOST_PENDING,
    sizeCalculation: () => 1,
    ttl: PATIENCE_MS,
  });

  add(call: ToolCall, sessionId: string): void {
    const { sessionIds = new Set<string>(), count = 0 } = this.#byKey.get(keyOf(call)) ?? {};
    this.#byKey.set(keyOf(call), { sessionIds: sessionIds.add(sessionId), count: count + 1 });
  }

  /** If two chats wait with the very same call, neither is told apart. */
  take(call: ToolCall): string | undefined {
    const pending = this.#byKey.get(keyOf(call));
    if (pending && !--pending.count) this.#byKey.delete(keyOf(call));
    return pending?.sessionIds.size === 1 ? [...pending.sessionIds][0] : undefined;
  }
}
