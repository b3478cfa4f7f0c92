import { LRUCache } from "lru-cache";

/** The model that each upstream last named in a reply, by the name that it was asked for. */
export class ReportedModels {
  readonly #upstreams = new LRUCache<string, LRUCache<string, string>>({
    max: 100,
    memoMethod: () => new LRUCache({ max: 100 }),
  });

  at({ origin }: URL): Map<string, string> {
    return new Map(this.#upstreams.memo(origin).entries());
  }

  learn({ origin }: URL, name: string, model: string): void {
    this.#upstreams.memo(origin).set(name, model);
  }
}
