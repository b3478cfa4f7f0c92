import { formatCount, plural } from "../../../base/text.ts";
import type { Lookup } from "../../follow/list-lookups.ts";
import type { Card } from "../../model.ts";
import { api } from "../api.ts";
import { useLoad } from "../hooks.ts";
import { isSpan } from "../labels.ts";
import { linkTo, openOriginal } from "../place.ts";
import { Status } from "./status.tsx";

const OUTCOMES: Record<Lookup["outcome"], string> = {
  found: "Found",
  near: "Only near hits",
  nothing: "Found nothing",
  failed: "Failed",
};

export function LookupList({ card: { id: session, calls, facts } }: { card: Card }) {
  const { data: lookups, error } = useLoad({ load: () => api.lookups(session), subject: session, version: calls });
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
            <thead>
              <tr>
                <th>Turn</th>
                <th>What it asked for</th>
                <th>Outcome</th>
              </tr>
            </thead>
            <tbody>
              {lookups.map((lookup) => (
                <LookupRow key={`${lookup.turn} ${lookup.asked} ${lookup.answer}`} session={session} lookup={lookup} />
              ))}
            </tbody>
          </table>
        </>
      )}
    </section>
  );
}

function LookupRow({ session, lookup }: { session: string; lookup: Lookup }) {
  const { kind, asked, outcome, turn, message, answer } = lookup;
  const canFollow = outcome === "found" && !isSpan(asked);
  return (
    <tr>
      <td class="unbroken">
        <a href={linkTo({ session, turn, message, piece: answer })}>Turn {formatCount(turn)}</a>
      </td>
      <td class="breaks">
        {kind === "search" ? "Searched for " : "Recalled "}
        {kind === "search" || canFollow ? (
          <a href={linkTo(kind === "search" ? { session, query: asked } : { session, follow: asked })}>{asked}</a>
        ) : (
          asked
        )}
      </td>
      <td>
        <button
          type="button"
          class={outcome === "found" ? "link" : "link loss"}
          title="Open the answer that it got"
          onClick={() => openOriginal({ handle: answer, message })}
        >
          {OUTCOMES[outcome]}
        </button>
      </td>
    </tr>
  );
}
