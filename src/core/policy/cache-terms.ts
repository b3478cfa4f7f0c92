import { type ModelProfile, modelProfile, USUAL_CACHE } from "../../base/config/models.ts";
import type { Config } from "../../base/config/schema.ts";
import type { Conversation } from "../transcript/message.ts";
import { type CacheHabits, isUnmarked } from "./cache-habits.ts";
import type { Observed } from "./record.ts";

/** The model's figures, with the cache that this request really has. What the provider reported counts for more than a table. */
export function profileInUse(
  conversation: Conversation,
  config: Config,
  observed?: Observed,
  habits?: CacheHabits,
): ModelProfile {
  const model = modelProfile(conversation.model, config, conversation.cache);
  if (model.isSelfHosted || config.models[conversation.model]?.cache_read_ratio !== undefined) return model;
  // Once leantail has marked for a client that sets none, the history is cached only for as long as it goes on.
  if (habits?.hasMarked && model.needsCacheMarks && isUnmarked(conversation)) {
    const cachesHistory = habits.depth && habits.depth !== "fixed" && observed?.cached !== false;
    return cachesHistory ? model : { ...model, cacheRead: 1, cacheWrite: 1 };
  }
  if (observed?.cached) return model.cacheRead < 1 ? model : { ...model, cacheRead: USUAL_CACHE.cacheRead };
  if (conversation.unsureCache && observed?.cached === false) return { ...model, cacheRead: 1, cacheWrite: 1 };
  // Behind a gateway or a framework, something else may add the marks. There it takes a reply to show that nothing does.
  const { marks } = conversation;
  const unmarked = marks === "none" || (marks === "none seen" && observed?.cached === false);
  return model.needsCacheMarks && unmarked ? { ...model, cacheRead: 1, cacheWrite: 1 } : model;
}
