import { LRUCache } from "lru-cache";
import type { ViewStats } from "../../core/policy/stats.ts";
import { describeCut } from "../../engine/controls/describe-status.ts";

/** Under `eviction.timing: always` every call cuts, and nobody wants to read that many lines. */
const MOST_LINES = 10;

/** A line for each cut, kept until the agent's hook fetches it for the screen. */
export class CutNotices {
  readonly #waiting = new LRUCache<string, string[]>({ max: 500 });

  add({ sessionId, parent }: { sessionId: string; parent?: string }, stats: ViewStats): void {
    const line = describeCut(stats);
    if (!line) return;
    const session = parent ?? sessionId;
    const lines = [...(this.#waiting.get(session) ?? []), parent ? `${line} (in a sub-agent)` : line];
    this.#waiting.set(session, lines.slice(-MOST_LINES));
  }

  take(sessionId: string): string[] {
    const lines = this.#waiting.get(sessionId) ?? [];
    this.#waiting.delete(sessionId);
    return lines;
  }
}
