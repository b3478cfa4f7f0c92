import type { ComponentChildren } from "preact";
import { lessOrMore, money, percent, short } from "../../../base/figures.ts";
import { formatCount, plural } from "../../../base/text.ts";
import { describePrices, type Savings } from "../../../engine/stats/savings.ts";
import { gainOrLoss } from "../labels.ts";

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

export function Tiles({ savings, why }: { savings: Savings; why: string[] }) {
  const { calls, cuts, tokens, dollars, share, cacheHitRate, recalls, againstAgent, facts } = savings;
  if (share === undefined)
    return (
      <p class="quiet">
        {calls ? "No reply has reported its usage, so there is no bill to show." : "No model call is on record."}
      </p>
    );
  const { watched } = savings;
  const difference = dollars ? Math.abs(dollars.untouched - dollars.sent) : 0;
  const inMoney = difference >= 0.005 ? `${money(difference)}, ` : "";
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
          note={`${inMoney}net of the cache`}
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
        {againstAgent !== undefined && (
          <Tile name="Against the agent" tone={gainOrLoss(againstAgent)} note="with its own compactions">
            {lessOrMore(againstAgent)}
          </Tile>
        )}
        {facts && facts.needed > 0 && (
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
      {why.length > 0 && (
        <ul class="why" aria-label="Why">
          {why.map((sentence) => (
            <li key={sentence}>{sentence}</li>
          ))}
        </ul>
      )}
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
