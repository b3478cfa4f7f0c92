import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { boundaryAt, formatCount } from "../../../base/text.ts";
import { findPassageStart } from "../../../engine/recall/match-query.ts";
import type { RecallPage } from "../../../engine/recall/recall.ts";
import { STANDINGS } from "../../../engine/recall/standings.ts";
import { useAnswer } from "../api.ts";
import { describeSource, isSpan, when, withDots } from "../labels.ts";
import { closeOriginal, linkTo, type Place, readPlace, replacePlace } from "../place.ts";
import { WithHandles } from "./marked.tsx";
import { download, pictureOf, textOf } from "./original-content.ts";
import { Status } from "./status.tsx";
import { linkIntoConversation } from "./trail.tsx";

/** How many characters are shown at first, and how many of them before the match. */
const WINDOW = { length: 20_000, before: 2000 };

export function OriginalDialog({ handle, place }: { handle: string; place: Place }) {
  const asked = { handle, session: place.openIn ?? place.session, message: place.openAt, turn: place.turn };
  const { data: original, error } = useAnswer("recall", { ...asked, limit: Number.MAX_SAFE_INTEGER });
  const [copied, setCopied] = useState("Copy");
  const dialog = useRef<HTMLDialogElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const isLeaving = useRef(false);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    content.current?.focus();
    // Closing it, and not only removing it, gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  // It stays open until the history has moved, which takes a moment, and must move only once.
  const leave = (event: Event) => {
    event.preventDefault();
    if (isLeaving.current || readPlace().open !== handle) return;
    isLeaving.current = true;
    closeOriginal();
  };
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
    <dialog ref={dialog} aria-labelledby="original" onCancel={leave} onClose={leave}>
      <div class="heading">
        <div>
          <h2 id="original">{original ? describeSource(original) : handle}</h2>
          <p class="quiet breaks">
            {original &&
              withDots(original.target, handle, when(original.at), original.standing && STANDINGS[original.standing])}
          </p>
        </div>
        <div class="row">
          {original && !isSpan(handle) && !place.turn && <IntoConversation original={original} place={place} />}
          {follow && !isSpan(handle) && !place.follow && (
            <a class="button" href={linkTo({ ...follow, pieceAt: place.offset, query: place.query })}>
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
          <button type="button" onClick={leave}>
            Close
          </button>
        </div>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it only while it has the focus */}
      <div ref={content} class="original" tabIndex={0}>
        <Status data={original} error={error} />
        {picture && <img src={picture} alt={original.text} />}
        {original?.media && <p class="quiet">{original.text}</p>}
        {text !== undefined && <Text text={text} sessionId={original?.sessionId} place={place} />}
      </div>
    </dialog>
  );
}

function IntoConversation({ original, place: { query, offset } }: { original: RecallPage; place: Place }) {
  const { sessionId: session, handle, message } = original;
  const { trails: [trail] = [], turns = 0 } = useAnswer("follow", { session, handle, message, limit: 1 }).data ?? {};
  return (
    trail && (
      <a class="button" href={linkIntoConversation({ trail, turns, query, offset })}>
        Show in the conversation
      </a>
    )
  );
}

/** The part of a text round its match. The rest is a click away. */
function Text({ text, sessionId, place }: { text: string; sessionId?: string; place: Place }) {
  const { query, offset, openAll: showsAll } = place;
  const match = useMemo(() => boundaryAt(text, findPassageStart(text, query, offset)), [text, query, offset]);
  const start = showsAll ? 0 : boundaryAt(text, match - WINDOW.before);
  const end = showsAll ? text.length : boundaryAt(text, start + WINDOW.length);
  const anchor = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => void (match && anchor.current?.scrollIntoView({ block: "center" })), [match, start]);
  const gap = (length: number, side: string) =>
    length > 0 && (
      <p class="quiet">
        {formatCount(length)} more characters {side}.{" "}
        <button type="button" onClick={() => replacePlace({ ...place, openAll: "1" })}>
          Show all
        </button>
      </p>
    );
  return (
    <>
      {gap(start, "before this")}
      <pre>
        <WithHandles sessionId={sessionId} text={text.slice(start, match)} query={query} />
        <span ref={anchor} />
        <WithHandles sessionId={sessionId} text={text.slice(match, end)} query={query} />
      </pre>
      {gap(text.length - end, "after this")}
    </>
  );
}
