import { useEffect, useRef, useState } from "preact/hooks";
import type { Overview } from "../model.ts";
import { loadOverview, NeedsToken, report } from "./api.ts";
import { useLoad } from "./hooks.ts";
import { logIn, logInByLink, logOut } from "./log-in.ts";
import { FollowPage } from "./pages/follow-page.tsx";
import { OverviewPage } from "./pages/overview-page.tsx";
import { SearchForm, SearchPage } from "./pages/search-page.tsx";
import { SessionPage } from "./pages/session-page.tsx";
import { TokenForm } from "./pages/token-form.tsx";
import { TurnPage } from "./pages/turn-page.tsx";
import { OriginalDialog } from "./parts/original-dialog.tsx";
import { Status } from "./parts/status.tsx";
import { HOME, type Place, usePlace } from "./place.ts";

const POLL_MS = 2000;

/** A report has figures only, so it has only the first two pages. */
function choosePage({ session, turn, query, follow, file }: Place) {
  if (report) return session ? "session" : "list";
  if (session && (follow || file)) return "follow";
  if (session && turn) return "turn";
  return query ? "search" : session ? "session" : "list";
}

export function App(props: { refusal?: string }) {
  const place = usePlace();
  const [login, setLogin] = useState({ tries: 0, refusal: props.refusal });
  const [searches, setSearches] = useState(0);
  const noteLogin = (refusal?: string) => setLogin(({ tries }) => ({ tries: tries + Number(!refusal), refusal }));
  useEffect(() => void logInByLink()?.then(noteLogin), [location.hash]);

  const page = choosePage(place);
  const { session, agent, project, sort = report && "bill" } = place;
  const query = page === "list" ? { agent, project, sort, page: place.listPage ?? 1 } : { session, page: 1 };
  const { data: overview, error } = useLoad({
    load: () => loadOverview(query),
    subject: [login.tries, session, page === "list"],
    version: query,
    everyMs: report ? undefined : POLL_MS,
  });
  const main = useRef<HTMLElement>(null);
  // When the page changes, move the focus so that the next press of Tab goes into the new page.
  useEffect(() => void (place.open || main.current?.focus({ preventScroll: true })), [page, session]);

  const locked = error instanceof NeedsToken;
  const lock = () => {
    logOut();
    noteLogin();
  };
  return (
    <>
      <header>
        <a class="brand" href={HOME}>
          leantail
        </a>
        <span class="quiet">{report ? "replay report" : "dashboard"}</span>
        {!report && !locked && (
          <>
            <SearchForm key={`${session} ${place.query}`} place={place} onSearch={() => setSearches(searches + 1)} />
            <button type="button" title="Forget the token in this browser" onClick={lock}>
              Lock
            </button>
          </>
        )}
      </header>
      <main ref={main} tabIndex={-1}>
        {locked ? (
          <TokenForm refusal={login.refusal} onToken={(token) => logIn(token).then(noteLogin)} />
        ) : (
          <>
            <Status data={overview} error={error} />
            {overview?.notice && <p class="notice">{overview.notice}</p>}
            {overview && <Page key={`${page} ${session}`} overview={overview} place={place} searches={searches} />}
          </>
        )}
      </main>
      {place.open && !report && !locked && (
        <OriginalDialog key={`${place.open} ${place.openAt}`} handle={place.open} place={place} />
      )}
    </>
  );
}

function Page({ overview, place, searches }: { overview: Overview; place: Place; searches: number }) {
  const page = choosePage(place);
  const card = place.session ? overview.sessions[0] : undefined;
  if (page === "list") return <OverviewPage overview={overview} place={place} />;
  if (page === "search" && (card || !place.session))
    return <SearchPage place={place} within={card} version={`${overview.version} ${searches}`} />;
  if (!card)
    return (
      <p>
        There is no such session. It may have been forgotten. <a href={HOME}>See all sessions.</a>
      </p>
    );
  if (page === "follow") return <FollowPage card={card} place={place} />;
  return page === "turn" ? (
    <TurnPage card={card} place={place} />
  ) : (
    <SessionPage card={card} why={overview.why} place={place} />
  );
}
