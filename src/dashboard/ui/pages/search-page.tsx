import { plural } from "../../../base/text.ts";
import { STANDINGS } from "../../../engine/recall/standings.ts";
import { describeLatest } from "../../follow/describe-form.ts";
import type { Card, Hit } from "../../model.ts";
import { useAnswer } from "../api.ts";
import { onSubmitted } from "../hooks.ts";
import { describeSource, displayTitle, when, withDots } from "../labels.ts";
import { Breadcrumbs } from "../parts/breadcrumbs.tsx";
import { Marked } from "../parts/marked.tsx";
import { Status } from "../parts/status.tsx";
import { Stepper } from "../parts/stepper.tsx";
import { linkIntoConversation } from "../parts/trail.tsx";
import { go, linkTo, openOriginal, type Place } from "../place.ts";

const MOST_HITS = 100;
const PAGE_HITS = 10;

export function SearchForm({ place: { session, query }, onSearch }: { place: Place; onSearch(): void }) {
  const label = session ? "Search this session" : "Search all sessions";
  const submit = onSubmitted("query", (given) => {
    go({ session, query: given.trim() });
    onSearch();
  });
  return (
    <search>
      <form class="row" onSubmit={submit}>
        <input
          name="query"
          type="search"
          aria-label={label}
          placeholder={label}
          defaultValue={query}
          maxLength={1000}
          required
        />
        <button type="submit">Search</button>
      </form>
    </search>
  );
}

function describeHits(hits: Hit[], isCapped: boolean): string {
  if (!hits.length) return "Nothing matches.";
  const near = hits.filter(({ lacks }) => lacks.length).length;
  if (near === hits.length) return "No passage holds all of that. These near hits hold only parts of it.";
  const full = hits.length - near;
  if (isCapped && !near) return `The best ${plural(full, "hit")}. There are more: add a word to narrow them.`;
  return `${plural(full, "hit")}, the best first, without repeats.${near ? " Near hits follow them." : ""}`;
}

export function SearchPage({ place, within, version }: { place: Place; within?: Card; version: string }) {
  const { query = "", session } = place;
  const { data, error } = useAnswer("search", { query, session, limit: MOST_HITS + 1 }, version);
  const hits = data?.slice(0, MOST_HITS) ?? [];
  const pages = Math.ceil(hits.length / PAGE_HITS);
  const page = Math.min(place.page ?? 1, pages);
  return (
    <>
      <Breadcrumbs card={within} />
      <h1>Search for “{query}”</h1>
      <Status data={data} error={error} />
      {data && (
        <p role="status">
          {describeHits(hits, data.length > MOST_HITS)} {within && <a href={linkTo({ query })}>Search all sessions.</a>}
        </p>
      )}
      {hits.slice((page - 1) * PAGE_HITS, page * PAGE_HITS).map((hit) => (
        <HitPanel
          key={`${hit.sessionId} ${hit.handle} ${hit.offset}`}
          hit={hit}
          query={query}
          namesSession={!within}
          version={version}
        />
      ))}
      {pages > 1 && (
        <Stepper name="Page" value={page} most={pages} onChange={(next) => go({ session, query, page: next })} />
      )}
    </>
  );
}

function HitPanel(props: { hit: Hit; query: string; namesSession: boolean; version: string }) {
  const { hit, query, namesSession, version } = props;
  const { sessionId: session, handle, message, title, lacks, offset } = hit;
  const { data: followed } = useAnswer("follow", { session, handle, message, query, limit: 2 }, version);
  const [trail] = followed?.trails ?? [];
  return (
    <article class="panel">
      <div class="heading">
        <div>
          <h2>
            {describeSource(hit)} {lacks.length > 0 && <span class="badge">near hit: lacks {lacks.join(", ")}</span>}
          </h2>
          <p class="quiet breaks">
            {withDots(hit.target, when(hit.at), hit.standing && STANDINGS[hit.standing])}
            {namesSession && " · "}
            {namesSession && <a href={linkTo({ session })}>{displayTitle({ title, id: session })}</a>}
          </p>
        </div>
        <div class="row">
          {followed && trail && (
            <>
              <a class="button" href={linkIntoConversation({ trail, turns: followed.turns, query, offset })}>
                Show in the conversation
              </a>
              <a class="button" href={linkTo({ session, follow: handle, message, pieceAt: offset, query })}>
                Follow
              </a>
            </>
          )}
          <button type="button" onClick={() => openOriginal(hit)}>
            Open
          </button>
        </div>
      </div>
      <p class="verdict">{followed && describeLatest(followed)}</p>
      <pre>
        <Marked text={hit.snippet.trim()} query={query} />
      </pre>
    </article>
  );
}
