import { useEffect, useMemo, useState } from "preact/hooks";
import { short } from "../../../base/figures.ts";
import { formatCount } from "../../../base/text.ts";
import type { Layer } from "../../../core/policy/view-figures.ts";
import type { Detail } from "../../model.ts";
import { report } from "../api.ts";
import { CutStepper } from "../parts/cut-stepper.tsx";
import { rowsOf } from "../parts/table.tsx";
import { go, linkTo, type Place, replacePlace } from "../place.ts";
import { Chart } from "./chart.tsx";
import { describeCutMade, focusMarker } from "./cut-markers.tsx";
import { LABELS, STACK, sumLayers } from "./layers.ts";

const { headings, row } = rowsOf(undefined, "number", "number");

/** The two charts, and a legend that has the figures of the chosen turn. */
export function PromptSizes({ detail, place }: { detail: Detail; place: Place }) {
  const { points, cuts } = detail;
  // Browsers limit how often the address may change, so it takes the slider's turn only once that is let go.
  const [dragged, setDragged] = useState<number>();
  useEffect(() => setDragged(undefined), [place.chosen]);
  // Until the user picks a turn, the newest turn is the one shown.
  const turn = Math.min(dragged ?? place.chosen ?? Infinity, points.length);
  const choose = (chosen: number) => replacePlace({ ...place, chosen });
  const cut = cuts.find((one) => one.turn === turn);
  const { whole = {}, sent = {}, threshold = 0, watched } = points[turn - 1] ?? {};
  const [sentLabel, saw] = watched ? ["Would be sent", "would have seen"] : ["Sent", "saw"];
  const used = useMemo(
    () => STACK.filter((layer) => points.some((point) => point.whole[layer] || point.sent[layer])),
    [points],
  );
  const open = (chosen: number) => void (report || go({ session: place.session, turn: chosen }));
  const shared = { detail, turn, onTurn: choose, onOpen: open };
  const layerRow = (layer: Layer) => {
    const swatch = <span class="swatch" style={{ background: `var(--${layer})` }} />;
    return row(layer, [swatch, ` ${LABELS[layer]}`], short(whole[layer] ?? 0), short(sent[layer] ?? 0));
  };
  return (
    <section class="panel sizes" aria-label="Prompt size by turn">
      <div>
        <Chart {...shared} side="whole" label="Untouched: tokens in the whole history" />
        <Chart {...shared} side="sent" label={`${sentLabel}: tokens in what the model ${saw}`} />
        <input
          type="range"
          aria-label="Turn"
          min={1}
          max={points.length}
          value={turn}
          onInput={({ currentTarget }) => setDragged(currentTarget.valueAsNumber)}
          onChange={({ currentTarget }) => choose(currentTarget.valueAsNumber)}
          onKeyDown={({ key }) => key === "Enter" && open(turn)}
        />
      </div>
      <div>
        <table class="legend">
          <thead>{headings(`Turn ${formatCount(turn)}`, "Untouched", sentLabel)}</thead>
          <tbody>{used.toReversed().map(layerRow)}</tbody>
          <tfoot>{headings("Total", short(sumLayers(whole)), short(sumLayers(sent)))}</tfoot>
        </table>
        <ul class="marks quiet">
          <li>
            <span class="swatch line" /> {sentLabel}, over the untouched history
          </li>
          <li>
            <span class="swatch dashes" /> Threshold, {short(threshold)}
          </li>
          <li>● Eviction &ensp; ▼ Compaction</li>
        </ul>
        <CutStepper cuts={cuts} turn={turn} onTurn={choose} onKey={focusMarker} />
        {!report && (
          <a class="button wide" href={linkTo({ session: place.session, turn })}>
            See what the model {saw}
          </a>
        )}
        <p role="status">{cut && describeCutMade(cut)}</p>
      </div>
    </section>
  );
}
