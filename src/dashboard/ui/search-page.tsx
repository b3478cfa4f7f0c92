import { plural, withoutColour } from "../../util/text.ts";
import type { Card } from "../model.ts";
import { api } from "./api.ts";
import { useLoad } from "./hooks.ts";
import { go, linkTo, type Place } from "./links.ts";
import { displayTitle, Status, Trail, when } from "./parts.tsx";
import { describeSource } from "./payload-dialog.tsx";

export function SearchForm({ place: { session, query } }: { place: Place }) {
  const label = session ? "Search this session" : "Search all sessions";
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    go({ session, query: String(new FormData(event.target as HTMLFormElement).get("query")).trim() });
  };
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

function Marked({ text, query }: { text: string; query: string }) {
  const words = query.match(/[\p{L}\p{N}_]{2,}/gu)?.sort((a, b) => b.length - a.length);
  // Splitting on a capturing group puts the matching words at the odd indexes.
  const parts = words ? text.split(new RegExp(`(${words.join("|")})`, "iu")) : [text];
  return <pre>{parts.map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}</pre>;
}

export function SearchPage(props: { query: string; within?: Card; sessions: Card[]; open(handle: string): void }) {
  const { query, within, sessions, open } = props;
  const { data: hits, error } = useLoad(() => api.search(query, within?.id ?? ""), [query, within?.id]);
  return (
    <>
      <Trail card={within} />
      <h1>Search for “{query}”</h1>
      <Status data={hits} error={error} />
      {hits && (
        <p class="quiet">
          {hits.length ? `${plural(hits.length, "hit")}, the best first.` : "Nothing matches."}{" "}
          {within && <a href={linkTo({ query })}>Search all sessions.</a>}
        </p>
      )}
      {hits?.map((hit) => {
        const card = sessions.find(({ id }) => id === hit.sessionId);
        return (
          <article class="panel" key={`${hit.handle} ${hit.offset}`}>
            <div class="heading">
              <div>
                <h2>{describeSource(hit)}</h2>
                <p class="quiet breaks">
                  {[hit.target, when(hit.at)].filter(Boolean).join(" · ")}
                  {card && !within && " · "}
                  {card && !within && <a href={linkTo({ session: card.id })}>{displayTitle(card)}</a>}
                </p>
              </div>
              <button type="button" onClick={() => open(hit.handle)}>
                Open
              </button>
            </div>
            <Marked text={withoutColour(hit.snippet).trim()} query={query} />
          </article>
        );
      })}
    </>
  );
}
