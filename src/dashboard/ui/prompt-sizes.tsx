import { useMemo, useState } from "preact/hooks";
import { short } from "../../util/figures.ts";
import { formatCount } from "../../util/text.ts";
import type { Detail } from "../model.ts";
import { report } from "./api.ts";
import { Chart } from "./chart.tsx";
import { LABELS, STACK, sumLayers } from "./layers.ts";
import { go, linkTo } from "./links.ts";

/** The two charts, and a legend that has the figures of the chosen turn. */
export function PromptSizes({ session, detail }: { session: string; detail: Detail }) {
  const { points } = detail;
  // Until the user picks a turn, the newest turn is the one shown.
  const [picked, setTurn] = useState<number>();
  const turn = picked ?? points.length;
  const { whole = {}, sent = {}, threshold = 0 } = points[turn - 1] ?? {};
  const used = useMemo(
    () => STACK.filter((layer) => points.some((point) => point.whole[layer] || point.sent[layer])),
    [points],
  );
  const open = (chosen: number) => void (report || go({ session, turn: chosen }));
  const shared = { detail, turn, onTurn: setTurn, onOpen: open };
  return (
    <section class="panel sizes" aria-label="Prompt size by turn">
      <div>
        <Chart {...shared} side="whole" label="Untouched: tokens in the whole history" />
        <Chart {...shared} side="sent" label="Sent: tokens in what the model saw" />
        <input
          type="range"
          aria-label="Turn"
          min={1}
          max={points.length}
          value={turn}
          onInput={({ currentTarget }) => setTurn(currentTarget.valueAsNumber)}
          onKeyDown={({ key }) => key === "Enter" && open(turn)}
        />
      </div>
      <div>
        <table class="legend">
          <thead>
            <tr>
              <th>Turn {formatCount(turn)}</th>
              <th class="number">Untouched</th>
              <th class="number">Sent</th>
            </tr>
          </thead>
          <tbody>
            {used.toReversed().map((layer) => (
              <tr key={layer}>
                <td>
                  <span class="swatch" style={{ background: `var(--${layer})` }} /> {LABELS[layer]}
                </td>
                <td class="number">{short(whole[layer] ?? 0)}</td>
                <td class="number">{short(sent[layer] ?? 0)}</td>
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th>Total</th>
              <th class="number">{short(sumLayers(whole))}</th>
              <th class="number">{short(sumLayers(sent))}</th>
            </tr>
          </tfoot>
        </table>
        <ul class="marks quiet">
          <li>
            <span class="swatch line" /> Sent, over the untouched history
          </li>
          <li>
            <span class="swatch dashes" /> Threshold, {short(threshold)}
          </li>
          <li>● Eviction &ensp; ▼ Compaction</li>
        </ul>
        {!report && (
          <a class="button" href={linkTo({ session, turn })}>
            See what the model saw
          </a>
        )}
      </div>
    </section>
  );
}
