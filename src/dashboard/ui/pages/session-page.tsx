import { useEffect, useState } from "preact/hooks";
import type { Card } from "../../model.ts";
import { call, report, useAnswer } from "../api.ts";
import { PromptSizes } from "../chart/prompt-sizes.tsx";
import { onSubmitted } from "../hooks.ts";
import { displayTitle, when, withDots } from "../labels.ts";
import { Breadcrumbs } from "../parts/breadcrumbs.tsx";
import { Cuts, Removals } from "../parts/cut-tables.tsx";
import { FileList } from "../parts/file-list.tsx";
import { LookupList } from "../parts/lookup-list.tsx";
import { Status } from "../parts/status.tsx";
import { Tabs } from "../parts/tabs.tsx";
import { Tiles } from "../parts/tiles.tsx";
import { go, linkTo, type Place } from "../place.ts";

const TABS: [string, string][] = [
  ["cuts", "Cuts"],
  ["files", "Files"],
  ["lookups", "What the model looked for"],
];

export function SessionPage({ card, why, place }: { card: Card; why: string[]; place: Place }) {
  const { id, agent, project, model, at, revision, calls, isLive, cameFrom } = card;
  const { data: detail, error } = useAnswer("session", { session: id }, revision);
  const tab = (!report && TABS.find(([name]) => name === place.tab)?.[0]) || "cuts";
  return (
    <>
      <Breadcrumbs />
      <div class="heading">
        <div>
          <h1>{displayTitle(card)}</h1>
          <p class="quiet breaks">{withDots(agent, project, model, when(at), !card.facts && id)}</p>
          {cameFrom && (
            <p class="quiet breaks">
              Handed over from{" "}
              {cameFrom.title === undefined ? (
                "a session that is no longer stored"
              ) : (
                <a href={linkTo({ session: cameFrom.id })}>{cameFrom.title || cameFrom.id}</a>
              )}
            </p>
          )}
        </div>
        {isLive && detail && !detail.points.at(-1)?.watched && <Compress card={card} />}
      </div>
      <Tiles savings={card} why={why} />
      <Status data={detail} error={error} />
      {!calls && !report && <a href={linkTo({ session: id, turn: 1 })}>Read the conversation</a>}
      {detail && detail.points.length > 0 && <PromptSizes detail={detail} place={place} />}
      {detail && !report && (
        <Tabs label="Lists" choices={TABS} chosen={tab} onChoose={(name) => go({ ...place, tab: name })} />
      )}
      {detail && tab === "files" && <FileList card={card} />}
      {detail && tab === "lookups" && <LookupList card={card} />}
      {detail && tab === "cuts" && !detail.cuts.length && <p class="panel quiet">No cut has been made.</p>}
      {detail && tab === "cuts" && detail.cuts.length > 0 && (
        <div class="columns">
          <Cuts detail={detail} />
          {detail.cuts.some(({ watched }) => !watched) && <Removals detail={detail} />}
        </div>
      )}
    </>
  );
}

function Compress({ card }: { card: Card }) {
  const [answer, setAnswer] = useState<string>();
  const pending = "Its next request will compact it.";
  useEffect(() => setAnswer(undefined), [card.compressPending, card.calls]);
  const submit = onSubmitted("focus", (focus) =>
    call("compress", { session: card.id, focus }, { method: "POST" }).then(
      () => setAnswer(pending),
      (error: Error) => setAnswer(error.message),
    ),
  );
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
