import { useState } from "preact/hooks";
import { short } from "../../../base/figures.ts";
import { formatCount, plural } from "../../../base/text.ts";
import type { Layer } from "../../../core/policy/view-figures.ts";
import { REASONS } from "../../../engine/stats/reasons.ts";
import { removedRows } from "../../../engine/stats/removed-rows.ts";
import type { Detail } from "../../model.ts";
import { report } from "../api.ts";
import { LABELS } from "../chart/layers.ts";
import { capitalise } from "../labels.ts";
import { linkTo } from "../place.ts";

const FIRST_CUTS = 12;

export function Cuts({ detail: { cuts, compressionDelay: delay } }: { detail: Detail }) {
  const [all, setAll] = useState(false);
  return (
    <section class="panel">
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
                  {report ? turn : <a href={linkTo({ session, turn, tab: "changed" })}>Turn {formatCount(turn)}</a>}
                </td>
                <td>{kind === "evict" ? "Eviction" : "Compaction"}</td>
                <td class="number">
                  {short(tokensBefore)} → {short(tokensAfter)}
                </td>
                <td>{capitalise(REASONS[reason])}</td>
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

export function Removals({ detail }: { detail: Detail }) {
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
    <section class="panel">
      <h2>Tokens taken out</h2>
      <table>
        {group("By class", "byClass")}
        {group("By tool", "byTool")}
      </table>
    </section>
  );
}
