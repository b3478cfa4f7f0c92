import { describeComparison } from "../../../engine/compare/describe-comparison.ts";
import type { Comparison } from "../../../engine/compare/read-comparison.ts";
import { call } from "../api.ts";
import { useLoad } from "../hooks.ts";

/** It reads the ledger of every compared session, so it is asked for less often than the list. */
const EVERY_MS = 30_000;

/** The sessions that were only watched by lot, beside the rest. It shows nothing until `compare` has been set. */
export function ComparisonPanel() {
  const { data } = useLoad({ load: () => call<Comparison>("comparison"), subject: "comparison", everyMs: EVERY_MS });
  const told = data && describeComparison(data);
  if (!told) return null;
  const { lead, headings, rows, notes } = told;
  const alignment = (column: number) => (column > 1 ? "number" : undefined);
  return (
    <section class="panel" aria-label="Watched beside cut">
      <h2>Watched beside cut</h2>
      <p>{lead} This covers every agent and project.</p>
      <table class="sessions">
        <thead>
          <tr>
            {headings.map((heading, column) => (
              <th key={heading} class={alignment(column)}>
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([name, ...cells]) => (
            <tr key={name}>
              <td class="title">{name}</td>
              {cells.map((cell, index) => (
                <td key={headings[index + 1]} class={alignment(index + 1)} data-label={headings[index + 1]}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      <p class="quiet">{notes.join(" ")}</p>
    </section>
  );
}
