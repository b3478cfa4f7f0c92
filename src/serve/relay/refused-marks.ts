import { LRUCache } from "lru-cache";
import type { Step } from "./context.ts";

const DAY_MS = 86_400_000;

/** Remembers the models for which a route took a view only without leantail's cache marks, so that new sessions get none. */
export function refusedMarks(): Step {
  const routes = new LRUCache<string, LRUCache<string, true>>({
    max: 100,
    memoMethod: () => new LRUCache({ max: 100, ttl: DAY_MS }),
  });
  const keyOf = ({ origin, pathname }: URL) => origin + pathname;
  return {
    prepare({ facts, url }, next) {
      const models = routes.get(keyOf(url));
      if (models) facts.refuseMarks = [...models.keys()];
      return next();
    },
    onAccepted({ url }, { view, lostMarks }) {
      if (lostMarks) routes.memo(keyOf(url)).set(view.model, true);
    },
  };
}
