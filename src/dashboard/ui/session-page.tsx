import { useEffect, useState } from "preact/hooks";
import type { Layer } from "../../policy/view-figures.ts";
import { REASONS } from "../../stats/reasons.ts";
import { removedRows } from "../../stats/removed-rows.ts";
import { short } from "../../util/figures.ts";
import { formatCount, plural } from "../../util/text.ts";
import type { Card, Detail } from "../model.ts";
import { api, report } from "./api.ts";
import { useLoad } from "./hooks.ts";
import { LABELS } from "./layers.ts";
import { linkTo } from "./links.ts";
import { displayTitle, Status, Tiles, Trail, when } from "./parts.tsx";
import { PromptSizes } from "./prompt-sizes.tsx";

const FIRST_CUTS = 12;

export function SessionPage({ card }: { card: Card }) {
  const { data: detail, error } = useLoad(() => api.session(card.id), [card.id, card.revision]);
  return (
    <>
      <Trail />
      <div class="heading">
        <div>
          <h1>{displayTitle(card)}</h1>
          <p class="quiet">{[card.agent ?? card.id, card.model, when(card.at)].filter(Boolean).join(" · ")}</p>
        </div>
        {!report && <Compress card={card} />}
      </div>
      <Tiles savings={card} />
      <Status data={detail} error={error} />
      {detail && detail.points.length > 0 && <PromptSizes session={card.id} detail={detail} />}
      {detail && detail.cuts.length > 0 && (
        <div class="columns">
          <Cuts detail={detail} />
          <Removals detail={detail} />
        </div>
      )}
    </>
  );
}

function Compress({ card }: { card: Card }) {
  const [answer, setAnswer] = useState<string>();
  const pending = "Its next request will compact it.";
  useEffect(() => setAnswer(undefined), [card.compressPending, card.calls]);
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    const focus = String(new FormData(event.target as HTMLFormElement).get("focus"));
    api.compress(card.id, focus).then(
      () => setAnswer(pending),
      (error: Error) => setAnswer(error.message),
    );
  };
  return (
    <form class="compress" onSubmit={submit}>
      <div class="row">
        <input name="focus" aria-label="Focus of the summary" placeholder="Focus (optional)" maxLength={500} />
        <button type="submit">Compress</button>
      </div>
      <output class="quiet">{answer ?? (card.compressPending && pending)}</output>
    </form>
  );
}

function Cuts({ detail: { cuts, compressionDelay: delay } }: { detail: Detail }) {
  const [all, setAll] = useState(false);
  return (
    <section class="panel scrolls">
      <h2>Cuts</h2>
      <table>
        <thead>
          <tr>
            <th>Turn</th>
            <th>Kind</th>
            <th class="number">Tokens</th>
            <th>Why</th>
          </tr>
        </thead>
        <tbody>
          {cuts
            .slice(0, all ? undefined : FIRST_CUTS)
            .map(({ sessionId: session, turn, kind, reason, tokensBefore, tokensAfter }) => (
              <tr key={turn}>
                <td class="unbroken">
                  {report ? turn : <a href={linkTo({ session, turn })}>Turn {formatCount(turn)}</a>}
                </td>
                <td>{kind === "evict" ? "Eviction" : "Compaction"}</td>
                <td class="number">
                  {short(tokensBefore)} → {short(tokensAfter)}
                </td>
                <td class="sentence">{REASONS[reason]}</td>
              </tr>
            ))}
        </tbody>
      </table>
      {cuts.length > FIRST_CUTS && (
        <button type="button" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${formatCount(cuts.length)}`}
        </button>
      )}
      {delay.tokens > 0 && (
        <p class="quiet">
          Eviction put off the threshold by up to {short(delay.tokens)} tokens, or about{" "}
          {plural(Math.round(delay.turns), "turn")}.
        </p>
      )}
    </section>
  );
}

function Removals({ detail }: { detail: Detail }) {
  const group = (heading: string, key: "byClass" | "byTool") => (
    <tbody>
      <tr>
        <th>{heading}</th>
        <th class="number">Evicted</th>
        <th class="number">Summarised</th>
      </tr>
      {removedRows(detail, key).map(({ name, evicted, summarised }) => (
        <tr key={name}>
          <td class="breaks">{key === "byClass" ? LABELS[name as Layer] : name}</td>
          <td class="number">{short(evicted)}</td>
          <td class="number">{short(summarised)}</td>
        </tr>
      ))}
    </tbody>
  );
  return (
    <section class="panel scrolls">
      <h2>Tokens taken out</h2>
      <table>
        {group("By class", "byClass")}
        {group("By tool", "byTool")}
      </table>
    </section>
  );
}
