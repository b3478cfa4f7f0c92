import { formatCount, plural } from "../../../base/text.ts";
import type { Lookup } from "../../follow/list-lookups.ts";
import type { Card } from "../../model.ts";
import { useAnswer } from "../api.ts";
import { isSpan } from "../labels.ts";
import { linkTo, openOriginal } from "../place.ts";
import { Status } from "./status.tsx";
import { rowsOf } from "./table.tsx";

const OUTCOMES: Record<Lookup["outcome"], string> = {
  found: "Found",
  near: "Only near hits",
  nothing: "Found nothing",
  failed: "Failed",
};
const { headings, row } = rowsOf("unbroken", "breaks");

export function LookupList({ card: { id: session, calls, facts } }: { card: Card }) {
  const { data: lookups, error } = useAnswer("lookups", { session }, calls);
  const empty = lookups?.filter(({ outcome }) => outcome === "nothing" || outcome === "failed").length ?? 0;
  return (
    <section class="panel">
      <Status data={lookups} error={error} />
      {lookups && !lookups.length && (
        <p class="quiet">
          {facts
            ? "This session was only played, so no model could search or recall."
            : "The model has not searched or recalled."}
        </p>
      )}
      {lookups && lookups.length > 0 && (
        <>
          <p>
            It looked {plural(lookups.length, "time")}, and got nothing {plural(empty, "time")}.
          </p>
          <table>
            <thead>{headings("Turn", "What it asked for", "Outcome")}</thead>
            <tbody>{lookups.map((lookup) => lookupRow(session, lookup))}</tbody>
          </table>
        </>
      )}
    </section>
  );
}

function lookupRow(session: string, { kind, asked, outcome, turn, message, answer }: Lookup) {
  const canFollow = outcome === "found" && !isSpan(asked);
  const link = <a href={linkTo(kind === "search" ? { session, query: asked } : { session, follow: asked })}>{asked}</a>;
  return row(
    `${turn} ${asked} ${answer}`,
    <a href={linkTo({ session, turn, message, piece: answer })}>Turn {formatCount(turn)}</a>,
    [kind === "search" ? "Searched for " : "Recalled ", kind === "search" || canFollow ? link : asked],
    <button
      type="button"
      class={outcome === "found" ? "link" : "link loss"}
      title="Open the answer that it got"
      onClick={() => openOriginal({ handle: answer, message })}
    >
      {OUTCOMES[outcome]}
    </button>,
  );
}
