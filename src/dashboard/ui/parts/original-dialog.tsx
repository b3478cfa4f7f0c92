import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { boundaryAt, formatCount } from "../../../base/text.ts";
import { findMatches } from "../../../engine/recall/match-query.ts";
import type { RecallPage } from "../../../engine/recall/recall.ts";
import { STANDINGS } from "../../../engine/recall/standings.ts";
import { useAnswer } from "../api.ts";
import { describeSource, isSpan, when, withDots } from "../labels.ts";
import { go, linkTo, type Place, readPlace, withoutDialog } from "../place.ts";
import { Marked } from "./marked.tsx";
import { download, pictureOf, textOf } from "./original-content.ts";
import { Status } from "./status.tsx";

/** How many characters are shown at first, and how many of them before the match. */
const WINDOW = { length: 20_000, before: 2000 };

export function OriginalDialog({ handle, place }: { handle: string; place: Place }) {
  const asked = { handle, session: place.openIn ?? place.session, message: place.openAt, turn: place.turn };
  const { data: original, error } = useAnswer("recall", { ...asked, limit: Number.MAX_SAFE_INTEGER });
  const [copied, setCopied] = useState("Copy");
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it, and not only removing it, gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  const leave = () => readPlace().open === handle && go(withoutDialog(readPlace()));
  const text = useMemo(() => original && textOf(original), [original]);
  const picture = original && pictureOf(original);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text ?? "");
      setCopied("Copied");
    } catch {
      setCopied("The browser refused to copy");
    }
  }
  const follow = original && { session: original.sessionId, follow: handle, message: original.message };
  return (
    <dialog ref={dialog} aria-labelledby="original" onClose={leave}>
      <div class="heading">
        <div>
          <h2 id="original">{original ? describeSource(original) : handle}</h2>
          <p class="quiet breaks">
            {original &&
              withDots(original.target, handle, when(original.at), original.standing && STANDINGS[original.standing])}
          </p>
        </div>
        <div class="row">
          {follow && !isSpan(handle) && !place.follow && (
            <a class="button" href={linkTo({ ...follow, query: place.query })}>
              Follow
            </a>
          )}
          {text !== undefined && (
            <button type="button" onClick={copy}>
              {copied}
            </button>
          )}
          {original && (
            <button type="button" onClick={() => download(original)}>
              Download
            </button>
          )}
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
        </div>
      </div>
      <div class="original">
        <Status data={original} error={error} />
        {picture && <img src={picture} alt={original.text} />}
        {original?.media && <p class="quiet">{original.text}</p>}
        {text !== undefined && <Text text={text} query={place.query} offset={place.offset ?? 0} />}
      </div>
    </dialog>
  );
}

/** The part of a text round the first match from `offset` on. The rest is a click away. */
function Text({ text, query, offset }: { text: RecallPage["text"]; query?: string; offset: number }) {
  const match = useMemo(() => {
    const [first] = query
      ? findMatches(text.slice(offset, offset + (offset ? WINDOW.length : text.length)), query)
      : [];
    return boundaryAt(text, offset + (first?.[0] ?? 0));
  }, [text, query, offset]);
  const [showsAll, setShowsAll] = useState(false);
  const start = showsAll ? 0 : boundaryAt(text, match - WINDOW.before);
  const end = showsAll ? text.length : boundaryAt(text, start + WINDOW.length);
  const anchor = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => void (match && anchor.current?.scrollIntoView({ block: "center" })), [match, start]);
  const gap = (length: number, side: string) =>
    length > 0 && (
      <p class="quiet">
        {formatCount(length)} more characters {side}.{" "}
        <button type="button" onClick={() => setShowsAll(true)}>
          Show all
        </button>
      </p>
    );
  return (
    <>
      {gap(start, "before this")}
      <pre>
        <Marked text={text.slice(start, match)} query={query} />
        <span ref={anchor} />
        <Marked text={text.slice(match, end)} query={query} />
      </pre>
      {gap(text.length - end, "after this")}
    </>
  );
}
