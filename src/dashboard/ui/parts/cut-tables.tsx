import { short } from "../../../base/figures.ts";
import { formatCount, plural } from "../../../base/text.ts";
import type { Layer } from "../../../core/policy/view-figures.ts";
import { REASONS } from "../../../engine/stats/reasons.ts";
import { removedRows } from "../../../engine/stats/removed-rows.ts";
import type { Detail, ListedCut } from "../../model.ts";
import { report } from "../api.ts";
import { LABELS } from "../chart/layers.ts";
import { capitalise, describeCutKind } from "../labels.ts";
import { foldOf, linkTo } from "../place.ts";
import { rowsOf } from "./table.tsx";

const FIRST_CUTS = 12;
const CUTS = rowsOf("unbroken", undefined, "number");
const REMOVALS = rowsOf("breaks", "number", "number");

const cutRow = ({ sessionId: session, turn, kind, reason, tokensBefore, tokensAfter, watched }: ListedCut) =>
  CUTS.row(
    turn,
    report ? turn : <a href={linkTo({ session, turn, tab: "changed" })}>Turn {formatCount(turn)}</a>,
    describeCutKind({ kind, watched }),
    `${short(tokensBefore)} → ${short(tokensAfter)}`,
    capitalise(REASONS[reason]),
  );

export function Cuts({ detail: { cuts, compressionDelay: delay } }: { detail: Detail }) {
  const { isOpen: all, toggle } = foldOf("cuts");
  return (
    <section class="panel">
      <h2>{cuts.every(({ watched }) => watched) ? "Cuts that would have been made" : "Cuts"}</h2>
      <table>
        <thead>{CUTS.headings("Turn", "Kind", "Tokens", "Why")}</thead>
        <tbody>{cuts.slice(0, all ? undefined : FIRST_CUTS).map(cutRow)}</tbody>
      </table>
      {cuts.length > FIRST_CUTS && (
        <button type="button" onClick={toggle}>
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
      {REMOVALS.headings(heading, "Evicted", "Summarised")}
      {removedRows(detail, key).map(({ name, evicted, summarised }) =>
        REMOVALS.row(name, key === "byClass" ? LABELS[name as Layer] : name, short(evicted), short(summarised)),
      )}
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
