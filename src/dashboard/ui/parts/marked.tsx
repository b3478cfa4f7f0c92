import { useMemo } from "preact/hooks";
import { withoutColour } from "../../../base/text.ts";
import { findMatches } from "../../../engine/recall/match-query.ts";

/** A page with more marks than this is slow to draw. */
const MOST_MARKS = 2000;

/** A stored text, with the places that match the query marked. */
export function Marked({ text: given, query }: { text: string; query?: string }) {
  const parts = useMemo(() => {
    const text = withoutColour(given);
    let end = 0;
    const marked = (query ? findMatches(text, query) : []).slice(0, MOST_MARKS).flatMap(([from, to]) => {
      const before = text.slice(end, from);
      end = to;
      return [before, <mark key={from}>{text.slice(from, to)}</mark>];
    });
    return [...marked, text.slice(end)];
  }, [given, query]);
  return <>{parts}</>;
}
