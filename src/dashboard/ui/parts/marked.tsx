import { useMemo } from "preact/hooks";
import { withoutColour } from "../../../base/text.ts";
import { findMatches } from "../../../engine/recall/match-query.ts";
import { openOriginal } from "../place.ts";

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

/** The same, with a button for each handle in it. `sessionId` is the session that the text is of. */
export function WithHandles({ text, query, sessionId }: { text: string; query?: string; sessionId?: string }) {
  // Splitting on a capturing group puts the handles at the odd indexes.
  return text.split(/\b(r_[0-9a-f]{12,17})\b/).map((part, index) =>
    index % 2 ? (
      <button key={index} type="button" class="link" onClick={() => openOriginal({ handle: part, sessionId })}>
        <Marked text={part} query={query} />
      </button>
    ) : (
      <Marked key={index} text={part} query={query} />
    ),
  );
}
