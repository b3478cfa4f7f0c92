import { LRUCache } from "lru-cache";
import type { Step } from "./context.ts";

/** Remembers the model that each cloud's upstream last named in a reply, by the name that it was asked for. */
export function reportedModels(): Step {
  const upstreams = new LRUCache<string, LRUCache<string, string>>({
    max: 100,
    memoMethod: () => new LRUCache({ max: 100 }),
  });
  return {
    prepare({ facts, url }, next) {
      if (facts.cloud) facts.reportedModels = new Map(upstreams.memo(url.origin).entries());
      return next();
    },
    onUsage({ url }, { ownName }, { model }) {
      if (ownName && model) upstreams.memo(url.origin).set(ownName, model);
    },
  };
}
