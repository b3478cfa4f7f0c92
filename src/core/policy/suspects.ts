import type { Decision } from "./make-cut.ts";
import type { Ancestor } from "./record.ts";

/** What in a view a provider could refuse, beside its size. */
export interface Suspects {
  /** `stale` is thinking from before an edit. `edited` is any other in a history that leantail has changed. */
  thinking?: "stale" | "edited";
  /** Thinking has been taken out. */
  lacksThinking: boolean;
  /** Set where it has cache marks of leantail's, and no reply has shown a cache yet. They are `new` in the first such view. */
  marks?: "new" | "unproven";
  /** Whether it is larger than the last view that the provider took. Unset where it has taken none. */
  hasGrown?: boolean;
}

export function findSuspects({ layout, record }: Decision, ancestor?: Ancestor): Suspects {
  const { cut, offer, staleThinking, observed, habits } = record;
  const thinking = layout.kept.filter((message) => message.source.thinking && !layout.withoutThinking.has(message));
  const isStale = thinking.some(({ index }) => staleThinking.some(([from, to]) => from <= index && index < to));
  const isEdited = thinking.length > 0 && (cut !== undefined || offer?.prefix !== undefined);
  const marks = ancestor?.record.habits?.hasMarked ? "unproven" : "new";
  return {
    marks: habits?.depth && !observed?.cached ? marks : undefined,
    thinking: isStale ? "stale" : isEdited ? "edited" : undefined,
    lacksThinking: layout.withoutThinking.size > 0,
    // The count is of a view whose size was rounded twice.
    hasGrown: observed?.count && layout.tokens > observed.count.estimated + 10,
  };
}
