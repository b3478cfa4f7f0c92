import { useEffect, useRef } from "preact/hooks";
import { short } from "../../../base/figures.ts";
import { formatCount, plural } from "../../../base/text.ts";
import { REASONS } from "../../../engine/stats/reasons.ts";
import type { Card, Shown, Turn } from "../../model.ts";
import { useAnswer } from "../api.ts";
import { describeCutKind, when, withDots } from "../labels.ts";
import { Breadcrumbs } from "../parts/breadcrumbs.tsx";
import { CutStepper } from "../parts/cut-stepper.tsx";
import { MessageRow, Summary } from "../parts/message-row.tsx";
import { Status } from "../parts/status.tsx";
import { Stepper } from "../parts/stepper.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { go, type Place } from "../place.ts";
import { reveal } from "../scroll.ts";

const TABS: Record<Shown, { label: string; none: string }> = {
  sent: { label: "In the view", none: "This turn has no message." },
  all: { label: "Whole conversation", none: "This turn has no message." },
  edited: { label: "Edited", none: "No message of this turn is edited." },
  summarised: { label: "Summarised", none: "No message of this turn is summarised." },
  changed: { label: "Changed by this cut", none: "No cut changed a message in this turn." },
};

function describeSize({ tokens: { whole, sent, fixed, summary }, counts }: Turn): string {
  const parts = [
    fixed > 0 && `${short(fixed)} of system prompt and tools`,
    summary > 0 && `${short(summary)} of summary`,
    `${short(sent - fixed - summary)} in ${plural(counts.sent, "message")}`,
  ];
  return `${short(sent)} tokens${sent === whole ? "" : `, in place of ${short(whole)}`}: ${parts.filter(Boolean).join(", ")}`;
}

export function TurnPage({ card, place }: { card: Card; place: Place }) {
  const { session = "", turn = 1, tab, page, message, piece, pieceAt, query } = place;
  const asked = { session, turn, shown: tab, page, message, handle: piece, query, offset: pieceAt };
  const { data, error } = useAnswer("turn", asked, turn >= card.calls && card.calls);
  const { data: detail } = useAnswer("session", { session }, card.calls);
  // The pager stays while a page loads, so that it keeps the keyboard's focus.
  const pages = useRef(1);
  pages.current = data?.pages ?? pages.current;
  const rows = useRef<HTMLDivElement>(null);
  useEffect(
    () => reveal(rows.current?.querySelector(".asked") ?? rows.current?.querySelector("[aria-current]")),
    [data?.rows],
  );

  const toTurn = (next: number) => go({ ...place, turn: next, page: message ? undefined : page });
  const toPage = (next: number) => go({ ...place, page: next });
  const shown = data?.shown ?? tab ?? (message ? "all" : "sent");
  const choices = Object.entries(TABS)
    .filter(([name]) => name !== "changed" || shown === name || detail?.cuts.some((cut) => cut.turn === turn))
    .map(([name, { label }]): [string, string] => [
      name,
      data ? `${label} (${formatCount(data.counts[name as Shown])})` : label,
    ]);
  const saw = data?.watched ? "would have seen" : "saw";
  return (
    <>
      <Breadcrumbs card={card} />
      <div class="heading">
        <div>
          <h1>
            {turn > card.calls ? "The conversation as it stands" : `What the model ${saw} in turn ${formatCount(turn)}`}
          </h1>
          <p class="quiet">{data && withDots(describeSize(data), when(data.at))}</p>
          {data?.cut && (
            <p>
              {describeCutKind({ ...data.cut, watched: data.watched })} in this turn: {REASONS[data.cut.reason]}.
            </p>
          )}
        </div>
        <div class="row">
          <CutStepper cuts={detail?.cuts ?? []} turn={turn} onTurn={toTurn} />
          {card.calls > 0 && (
            <Stepper name="Turn" value={Math.min(turn, card.calls)} most={card.calls} onChange={toTurn} />
          )}
        </div>
      </div>
      {data?.summary && (
        <Summary
          text={data.summary}
          about={`${short(data.tokens.summary)} tokens that stand for ${plural(data.counts.summarised, "earlier message")}`}
          query={query}
        />
      )}
      <div class="heading">
        <Tabs
          label="Messages to show"
          choices={choices}
          chosen={shown}
          onChoose={(name) => go({ ...place, tab: name, page: undefined })}
        />
        {pages.current > 1 && (
          <Stepper name="Page" value={data?.page ?? page ?? 1} most={pages.current} onChange={toPage} />
        )}
      </div>
      <Status data={data} error={error} />
      {data && (
        <div class="panel" ref={rows}>
          <div class="pair sides">
            <h2>The original</h2>
            <h2>What the model {data.unsent ? "would see" : saw}</h2>
          </div>
          {data.rows.map((row) => (
            <MessageRow key={row.number} row={row} place={place} />
          ))}
          {!data.rows.length && <p class="quiet">{TABS[data.shown].none}</p>}
        </div>
      )}
      {data && data.page < data.pages && (
        <button type="button" onClick={() => toPage(data.page + 1)}>
          Later messages
        </button>
      )}
    </>
  );
}
