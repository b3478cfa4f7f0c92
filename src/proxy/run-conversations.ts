import { LRUCache } from "lru-cache";
import type { RunWatcher } from "../relay/context.ts";
import { INSTALLED } from "../relay/route.ts";
import { asString, type JsonObject } from "../util/json.ts";

interface Seen {
  parent?: string;
  /** The part of its running reply that calls the search tool. */
  searchCall?: string;
}

/**
 * One run of an agent can hold several conversations, as after `/clear`, and MCP does not say which of them calls a tool.
 * The proxy has just relayed the reply that asked for the search, so it can tell.
 */
export class RunConversations implements RunWatcher {
  /** For each run, its sessions by their ids, the most lately active first. */
  readonly #runs = new LRUCache<string, LRUCache<string, Seen>>({ max: 1000 });

  #sessions(run: string): LRUCache<string, Seen> {
    const sessions = this.#runs.get(run) ?? new LRUCache<string, Seen>({ maxSize: 500, sizeCalculation: () => 1 });
    this.#runs.set(run, sessions);
    return sessions;
  }

  sawRequest(run: string, sessionId: string, parent?: string): void {
    this.#sessions(run).set(sessionId, { parent });
  }

  sawSearchCall(run: string, sessionId: string, text: string): void {
    const seen = this.#sessions(run).get(sessionId);
    if (seen) seen.searchCall = (seen.searchCall ?? "") + text.slice(0, 2000);
  }

  /** The sessions of the conversation that makes an MCP call. `meta` is what the agent says of the call. */
  reach(run: string, meta: JsonObject): string[] {
    const all = new Map(this.#sessions(run).entries());
    const callId = asString(meta["claudecode/toolUseId"]);
    const searching = [...all].filter(([, { searchCall }]) => searchCall);
    const caller = [
      asString(meta.threadId),
      callId && searching.find(([, { searchCall }]) => searchCall?.includes(callId))?.[0],
      // Installed agents work in many projects at once, so a guess could reach another's conversation.
      ...(run === INSTALLED ? [] : [searching[0]?.[0], ...all.keys()]),
    ].find((id) => id && all.has(id));
    if (!caller) return [];
    const rootFor = (id: string, depth = 0): string => {
      const parent = all.get(id)?.parent;
      return parent && depth < all.size ? rootFor(parent, depth + 1) : id;
    };
    const root = rootFor(caller);
    return [...new Set([root, ...[...all.keys()].filter((id) => rootFor(id) === root)])];
  }
}
