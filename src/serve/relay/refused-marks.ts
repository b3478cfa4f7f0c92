import { LRUCache } from "lru-cache";
import type { Step } from "./context.ts";

/** Short, as a repair can get through by chance, and to find out again costs only one refused request. */
const REMEMBERED_MS = 3_600_000;

/** Remembers the models for which a route took a view only without leantail's cache marks, so that new sessions get none. */
export function refusedMarks(): Step {
  const routes = new LRUCache<string, LRUCache<string, true>>({
    max: 100,
    memoMethod: () => new LRUCache({ max: 100, ttl: REMEMBERED_MS }),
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
