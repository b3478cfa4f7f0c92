import type { ComponentChildren } from "preact";
import { describePrices, type Savings } from "../../stats/savings.ts";
import { lessOrMore, money, percent, short } from "../../util/figures.ts";
import { formatCount, plural } from "../../util/text.ts";
import type { Card } from "../model.ts";
import type { Loaded } from "./hooks.ts";
import { linkTo } from "./links.ts";

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** Formats a time. A log without timestamps gives 0, which is shown as nothing. */
export const when = (at: number): string => (at ? TIME.format(at) : "");
export const displayTitle = ({ title, id }: Card): string => title || id;
export const gainOrLoss = (share = 0): string => (share <= -0.0005 ? "loss" : share >= 0.0005 ? "gain" : "");

export function Status({ data, error }: Loaded<unknown>) {
  if (error)
    return (
      <p class="notice loss" role="alert">
        {error.message}
      </p>
    );
  return data ? null : <p class="quiet">Loading…</p>;
}

export function Trail({ card }: { card?: Card }) {
  return (
    <nav class="trail" aria-label="Breadcrumb">
      <a href={linkTo({})}>Sessions</a>
      {card && <a href={linkTo({ session: card.id })}>{displayTitle(card)}</a>}
    </nav>
  );
}

function Tile({
  name,
  tone,
  note,
  children,
}: {
  name: string;
  tone?: string;
  note: string;
  children: ComponentChildren;
}) {
  return (
    <div class="tile">
      <dt>{name}</dt>
      <dd class={`figure ${tone ?? ""}`}>{children}</dd>
      <dd class="quiet">{note}</dd>
    </div>
  );
}

export function Tiles({ savings }: { savings: Savings }) {
  const { calls, cuts, tokens, dollars, share, cacheHitRate, recalls, againstRecorded, facts } = savings;
  if (share === undefined)
    return (
      <p class="quiet">
        {calls ? "No reply has reported its usage, so there is no bill to show." : "No model call is on record."}
      </p>
    );
  const { watched } = savings;
  const inMoney = dollars && `${money(Math.abs(dollars.untouched - dollars.sent))}, `;
  return (
    <>
      <dl class="tiles">
        {watched && (
          <Tile
            name="Would have cost"
            tone={gainOrLoss(watched.share)}
            note={`by estimate, with ${plural(watched.cuts, "cut")} in ${plural(watched.calls, "watched turn")}`}
          >
            {lessOrMore(watched.share)}
          </Tile>
        )}
        <Tile
          name={`Estimated ${share < 0 ? "loss" : "saving"}`}
          tone={gainOrLoss(share)}
          note={`${inMoney ?? ""}net of the cache`}
        >
          {lessOrMore(share)}
        </Tile>
        {dollars && (
          <Tile name={facts ? "Input bill" : "Bill"} note={`untouched: about ${money(dollars.untouched)}`}>
            {money(dollars.sent)}
          </Tile>
        )}
        <Tile name="Tokens sent" note={`untouched: about ${short(tokens.untouched)}`}>
          {short(tokens.sent)}
        </Tile>
        {againstRecorded !== undefined && (
          <Tile name="Against the recording" tone={gainOrLoss(againstRecorded)} note="with the agent's own compactions">
            {lessOrMore(againstRecorded)}
          </Tile>
        )}
        {facts && (
          <Tile name="Facts kept in view" note={`of ${formatCount(facts.needed)} that replies needed`}>
            {percent(facts.inView, facts.needed)}
          </Tile>
        )}
        {cacheHitRate !== undefined && (
          <Tile name="Cache hit rate" note="of prompt tokens">
            {percent(cacheHitRate, 1)}
          </Tile>
        )}
        <Tile
          name="Cuts"
          note={`in ${plural(calls, "turn")}${recalls === undefined ? "" : `, with ${plural(recalls, "recall")}`}`}
        >
          {formatCount(cuts)}
        </Tile>
      </dl>
      {watched && (
        <p class="quiet">
          Watched turns went out as they came. Their views and cuts are what leantail would have made.
        </p>
      )}
      {describePrices(savings).map((note) => (
        <p class="quiet" key={note}>
          {note}
        </p>
      ))}
    </>
  );
}
