import { LRUCache } from "lru-cache";
import { asString, type JsonObject } from "../../base/json.ts";
import type { Traits } from "../../core/traits.ts";
import type { Step } from "../relay/context.ts";
import { followedUnder, INSTALLED } from "../relay/route.ts";
import { watchRecalls } from "../relay/stream/watch-recalls.ts";

interface Seen {
  label?: string;
  /** The part of its running reply that calls a recall tool. */
  recallCall?: string;
}

/**
 * One run of an agent can hold several conversations, as after `/clear`, and MCP does not say which of them calls a tool.
 * The proxy has just relayed the reply that made the call, so it can tell.
 */
export class RunConversations {
  /** For each run, its sessions by their ids, the most lately active first. */
  readonly #runs = new LRUCache<string, LRUCache<string, Seen>>({
    max: 1000,
    memoMethod: () => new LRUCache({ maxSize: 500, sizeCalculation: () => 1 }),
  });

  readonly step: Step = {
    onView: ({ route, facts }, { view }) => {
      const run = followedUnder(route);
      if (run) this.#runs.memo(run).set(view.sessionId, { label: facts.caller.label });
    },
    onAccepted: ({ route }, { view }, { reply }) => {
      const run = followedUnder(route);
      if (!run) return;
      reply.body = watchRecalls({ ...reply }, (text) => {
        const seen = this.#runs.memo(run).get(view.sessionId);
        if (seen) seen.recallCall = (seen.recallCall ?? "") + text.slice(0, 2000);
      });
    },
  };

  /** The session that makes an MCP call. `meta` is what the agent says of the call. */
  findCaller(run: string, meta: JsonObject, traits: Traits[]): string | undefined {
    const all = [...this.#runs.memo(run).entries()];
    const [label, callId] = (["label", "callId"] as const).map((what) =>
      traits
        .flatMap(({ mcpMeta }) => mcpMeta?.[what] ?? [])
        .map((key) => asString(meta[key]))
        .find(Boolean),
    );
    const calling = all.filter(([, { recallCall }]) => recallCall);
    const named =
      (callId && calling.find(([, { recallCall }]) => recallCall?.includes(callId))) ||
      (label && (calling.find(([, seen]) => seen.label === label) ?? all.find(([, seen]) => seen.label === label)));
    // Installed agents work in many projects at once, so a guess could reach another's conversation.
    return (named || (run === INSTALLED ? undefined : (calling[0] ?? all[0])))?.[0];
  }
}
