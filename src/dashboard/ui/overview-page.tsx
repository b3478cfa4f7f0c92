import { useState } from "preact/hooks";
import { lessOrMore, money, percent, short } from "../../util/figures.ts";
import { formatCount } from "../../util/text.ts";
import type { Card, Overview } from "../model.ts";
import { report } from "./api.ts";
import { linkTo } from "./links.ts";
import { displayTitle, gainOrLoss, Tiles, when } from "./parts.tsx";

const ROWS = 100;

export function OverviewPage({ overview: { total, sessions } }: { overview: Overview }) {
  const [rows, setRows] = useState(ROWS);
  if (!sessions.length)
    return (
      <section class="panel narrow">
        <h1>No sessions yet</h1>
        <p>
          Start one with <code>leantail run claude</code>, or point a client at the proxy. It shows up here at once.
        </p>
      </section>
    );
  return (
    <>
      <h1>Sessions</h1>
      <Tiles savings={total} />
      <div class="panel scrolls">
        <table>
          <thead>
            <tr>
              <th>Session</th>
              <th>Last used</th>
              <th class="number">Turns</th>
              <th class="number">Cuts</th>
              <th class="number">Tokens</th>
              <th class="number">Bill</th>
              <th class="number">Net</th>
              {report && <th class="number">Facts</th>}
            </tr>
          </thead>
          <tbody>
            {sessions.slice(0, rows).map((card) => (
              <SessionRow key={card.id} card={card} />
            ))}
          </tbody>
        </table>
        <p class="quiet">Each pair is the whole history, by estimate, and then what leantail sent.</p>
      </div>
      {sessions.length > rows && (
        <button type="button" onClick={() => setRows(rows + ROWS)}>
          Show more of the {formatCount(sessions.length)}
        </button>
      )}
    </>
  );
}

function SessionRow({ card }: { card: Card }) {
  const { id, model, agent, at, calls, cuts, tokens, dollars, share, facts } = card;
  return (
    <tr>
      <td class="title">
        <a href={linkTo({ session: id })}>{displayTitle(card)}</a>
        <div class="quiet">{[agent ?? id, model].filter(Boolean).join(" · ")}</div>
      </td>
      <td class="unbroken">{when(at)}</td>
      <td class="number">{formatCount(calls)}</td>
      <td class="number">{formatCount(cuts)}</td>
      <td class="number">{tokens.sent ? `${short(tokens.untouched)} → ${short(tokens.sent)}` : "-"}</td>
      <td class="number">{dollars ? `${money(dollars.untouched)} → ${money(dollars.sent)}` : "-"}</td>
      {card.watched?.calls === calls ? (
        <td class="number quiet">would be {lessOrMore(card.watched.share)}</td>
      ) : (
        <td class={`number ${gainOrLoss(share)}`}>{share === undefined ? "-" : lessOrMore(share)}</td>
      )}
      {facts && <td class="number">{percent(facts.inView, facts.needed)}</td>}
    </tr>
  );
}
