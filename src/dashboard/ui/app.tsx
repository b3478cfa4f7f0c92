import { useEffect, useRef, useState } from "preact/hooks";
import type { Overview } from "../model.ts";
import { api, NeedsToken, report, takeTokenFromLink } from "./api.ts";
import { useEventValue, useLoad } from "./hooks.ts";
import { linkTo, type Place, parsePlace } from "./links.ts";
import { OverviewPage } from "./overview-page.tsx";
import { Status } from "./parts.tsx";
import { PayloadDialog } from "./payload-dialog.tsx";
import { SearchForm, SearchPage } from "./search-page.tsx";
import { SessionPage } from "./session-page.tsx";
import { TokenForm } from "./token-form.tsx";
import { TurnPage } from "./turn-page.tsx";

const POLL_MS = 2000;

export function App() {
  const hash = useEventValue(window, "hashchange", () => location.hash);
  const [logins, setLogins] = useState(0);
  const [handle, open] = useState<string>();
  const { data: overview, error } = useLoad(api.overview, [logins], report ? undefined : POLL_MS);
  const main = useRef<HTMLElement>(null);
  const place = parsePlace(hash);
  const page = `${place.session} ${place.query} ${Boolean(place.turn)}`;
  useEffect(() => void takeTokenFromLink().then((taken) => taken && setLogins(logins + 1)), [hash]);
  // When the page changes, move the focus so that the next press of Tab goes into the new page.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);

  const locked = error instanceof NeedsToken;
  return (
    <>
      <header>
        <a class="brand" href={linkTo({})}>
          leantail
        </a>
        <span class="quiet">{report ? "replay report" : "dashboard"}</span>
        {!report && overview && !locked && <SearchForm key={page} place={place} />}
      </header>
      <main ref={main} tabIndex={-1}>
        {locked ? (
          <TokenForm onToken={() => setLogins(logins + 1)} refused={logins > 0} />
        ) : (
          <>
            <Status data={overview} error={error} />
            {overview?.notice && <p class="notice">{overview.notice}</p>}
            {overview && <Page key={page} overview={overview} place={place} open={open} />}
          </>
        )}
      </main>
      {handle && <PayloadDialog handle={handle} onClose={() => open(undefined)} />}
    </>
  );
}

function Page({ overview, place, open }: { overview: Overview; place: Place; open(handle: string): void }) {
  const { session, turn, query } = place;
  const card = overview.sessions.find(({ id }) => id === session);
  if (query && !report) return <SearchPage query={query} within={card} sessions={overview.sessions} open={open} />;
  if (!session) return <OverviewPage overview={overview} />;
  if (!card)
    return (
      <p>
        There is no such session. <a href={linkTo({})}>See all sessions.</a>
      </p>
    );
  return turn && !report ? <TurnPage card={card} turn={turn} open={open} /> : <SessionPage card={card} />;
}
