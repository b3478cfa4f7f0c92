import { lessOrMore, money, percent, short } from "../../../base/figures.ts";
import { formatCount, plural } from "../../../base/text.ts";
import { writeReads } from "../../../engine/stats/describe-reads.ts";
import type { Card, Overview } from "../../model.ts";
import { report } from "../api.ts";
import { displayTitle, gainOrLoss, when, withDots } from "../labels.ts";
import { ComparisonPanel } from "../parts/comparison.tsx";
import { Stepper } from "../parts/stepper.tsx";
import { Tiles } from "../parts/tiles.tsx";
import { go, linkTo, type Place } from "../place.ts";

const COLUMNS = {
  title: "Session",
  at: "Last used",
  turns: "Turns",
  cuts: "Cuts",
  tokens: "Tokens",
  bill: "Bill",
  net: "Net",
  facts: "Facts",
};

export function OverviewPage({ overview, place }: { overview: Overview; place: Place }) {
  const { total, why, sessions, count, page, pages } = overview;
  if (!count && !place.agent && !place.project)
    return (
      <section class="panel narrow">
        <h1>No sessions yet</h1>
        <p>
          Start one with <code>leantail run claude</code>, or point a client at the proxy. It shows up here at once.
        </p>
      </section>
    );
  const { sort = report ? "bill" : "at" } = place;
  const change = (changes: Place) => go({ listPage: undefined, ...changes });
  return (
    <>
      <div class="heading">
        <h1>{plural(count, "session")}</h1>
        <div class="row">
          <Filter name="Agent" values={overview.agents} chosen={place.agent} onChoose={(agent) => change({ agent })} />
          <Filter
            name="Project"
            values={overview.projects}
            chosen={place.project}
            onChoose={(project) => change({ project })}
          />
        </div>
      </div>
      <Tiles savings={total} why={why} />
      {!report && <ComparisonPanel />}
      <div class="panel">
        <table class="sessions">
          <thead>
            <tr>
              {Object.entries(COLUMNS)
                .filter(([name]) => name !== "facts" || total.facts)
                .map(([name, label]) => {
                  const order = sort === name ? "descending" : sort === `-${name}` ? "ascending" : undefined;
                  const first = name === "title" ? "-title" : name;
                  const next = order ? (order === "descending" ? `-${name}` : name) : first;
                  return (
                    <th key={name} class={name === "title" || name === "at" ? "" : "number"} aria-sort={order}>
                      <button type="button" class="link" onClick={() => change({ sort: next })}>
                        {label}
                      </button>
                    </th>
                  );
                })}
            </tr>
          </thead>
          <tbody>
            {sessions.map((card) => (
              <SessionRow key={card.id} card={card} hasFacts={Boolean(total.facts)} />
            ))}
          </tbody>
        </table>
        <div class="heading">
          <p class="quiet">Each pair is without leantail, by estimate, and then with it.</p>
          {pages > 1 && (
            <Stepper name="Page" value={page} most={pages} onChange={(next) => change({ listPage: next })} />
          )}
        </div>
      </div>
    </>
  );
}

function Filter(props: { name: string; values: string[]; chosen?: string; onChoose(value: string): void }) {
  const { name, values, chosen = "", onChoose } = props;
  if (!values.length && !chosen) return null;
  return (
    <select aria-label={name} value={chosen} onChange={({ currentTarget }) => onChoose(currentTarget.value)}>
      <option value="">Every {name.toLowerCase()}</option>
      {[...new Set([...values, chosen])].filter(Boolean).map((value) => (
        <option key={value} value={value}>
          {value}
        </option>
      ))}
    </select>
  );
}

/** In a narrow window there are no columns, so each figure carries its own label. */
const figure = (of: keyof typeof COLUMNS, text: string, tone = "") => (
  <td class={`number ${tone}`} data-label={COLUMNS[of]}>
    {text}
  </td>
);

function SessionRow({ card, hasFacts }: { card: Card; hasFacts: boolean }) {
  const { id, model, agent, project, at, calls, cuts, tokens, dollars, share, facts, watched, reads } = card;
  const unpriced = reads
    ? `${writeReads(reads, reads.promptTokens - reads.notRead)} read`
    : tokens.sent
      ? "no price"
      : "-";
  return (
    <tr>
      <td class="title">
        <a href={linkTo({ session: id })}>{displayTitle(card)}</a>
        <div class="quiet">{withDots(agent ?? id, project?.split(/[/\\]/).findLast(Boolean), model)}</div>
      </td>
      <td class="unbroken" data-label={COLUMNS.at}>
        {when(at)}
      </td>
      {figure("turns", formatCount(calls))}
      {figure("cuts", formatCount(cuts))}
      {figure("tokens", tokens.sent ? `${short(tokens.without)} → ${short(tokens.sent)}` : "-")}
      {figure("bill", dollars ? `${money(dollars.without)} → ${money(dollars.sent)}` : unpriced)}
      {reads
        ? figure("net", `${writeReads(reads, reads.notRead)} not read`)
        : watched?.calls === calls
          ? figure("net", `would be ${lessOrMore(watched.share)}`, "quiet")
          : figure("net", share === undefined ? "-" : lessOrMore(share), gainOrLoss(share))}
      {hasFacts && figure("facts", percent(facts?.inView ?? 0, facts?.needed ?? 0))}
    </tr>
  );
}
