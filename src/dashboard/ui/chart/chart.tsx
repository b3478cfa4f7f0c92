import { useEffect, useRef, useState } from "preact/hooks";
import UPlot from "uplot";
import { short } from "../../../base/figures.ts";
import { formatCount } from "../../../base/text.ts";
import type { Detail } from "../../model.ts";
import { useEventValue } from "../hooks.ts";
import { CutMarkers, describeCutMade, positionOf } from "./cut-markers.tsx";
import { STACK, sumLayers } from "./layers.ts";

const HEIGHT = 210;
const DARK = matchMedia("(prefers-color-scheme: dark)");
const colour = (name: string) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

interface Props {
  detail: Detail;
  side: "whole" | "sent";
  label: string;
  turn: number;
  onTurn(turn: number): void;
  onOpen(turn: number): void;
}

/**
 * The chart's series: the turns, the layers, and the total sent. A layer's values are the height of its top edge in the
 * stack. The highest layer comes first, so that the lower ones are painted over it.
 */
function buildSeries({ points }: Detail, side: Props["side"]): UPlot.AlignedData {
  let tops = points.map(() => 0);
  const layers = STACK.map((layer) => {
    tops = tops.map((below, index) => below + (points[index]?.[side][layer] ?? 0));
    return tops;
  });
  return [points.map((_, index) => index + 1), ...layers.reverse(), points.map(({ sent }) => sumLayers(sent))];
}

function drawMarks(plot: UPlot, { detail: { points }, side, turn }: Props): void {
  const { ctx, bbox } = plot;
  const unit = devicePixelRatio;
  const [x, y] = [(at: number) => plot.valToPos(at, "x", true), (tokens: number) => plot.valToPos(tokens, "y", true)];
  const stroke = (name: string, dash: number[], path: { x: number; y: number }[]) => {
    ctx.strokeStyle = colour(name);
    ctx.setLineDash(dash.map((length) => length * unit));
    ctx.beginPath();
    for (const point of path) ctx.lineTo(point.x, point.y);
    ctx.stroke();
  };
  ctx.save();
  ctx.lineWidth = unit;
  const threshold = points.at(-1)?.threshold ?? 0;
  const above = y(threshold) < bbox.top;
  ctx.fillStyle = colour("loss");
  [ctx.textAlign, ctx.textBaseline] = ["left", "bottom"];
  // The threshold's label is left out where it would be unreadable on top of the layers. The legend shows it too.
  if (side === "whole" && threshold > sumLayers(points[points.length >> 2]?.whole))
    ctx.fillText(
      `Threshold ${short(threshold)}${above ? " ↑" : ""}`,
      bbox.left + 4 * unit,
      Math.max(bbox.top, y(threshold)) - 2 * unit,
    );
  ctx.beginPath();
  ctx.rect(bbox.left - unit, bbox.top, bbox.width + 2 * unit, bbox.height);
  ctx.clip();
  ctx.lineWidth = 1.5 * unit;
  const steps = points.flatMap(({ threshold }, index) => {
    const isLevel = points[index - 1]?.threshold === threshold && points[index + 1]?.threshold === threshold;
    return isLevel ? [] : [0.5, 1.5].map((edge) => ({ x: x(index + edge), y: y(threshold) }));
  });
  const chosen = [bbox.top, bbox.top + bbox.height].map((end) => ({ x: x(turn), y: end }));
  stroke("loss", [6, 4], steps);
  stroke("accent", [], chosen);
  ctx.restore();
}

/** Prompt size by turn, stacked by layer. The untouched side also has what was sent, as a line. */
export function Chart(props: Props) {
  const { detail, side, label, turn, onTurn, onOpen } = props;
  const [pointed, setPointed] = useState(0);
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot | undefined>(undefined);
  const latest = useRef(props);
  latest.current = props;
  const dark = useEventValue(DARK, "change", () => DARK.matches);

  useEffect(() => {
    const element = box.current;
    if (!element) return;
    const axis = { stroke: colour("quiet"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false } };
    const hovered = ({ cursor }: UPlot) => (typeof cursor.idx === "number" ? cursor.idx + 1 : 0);
    const made = new UPlot(
      {
        width: element.clientWidth,
        height: HEIGHT,
        padding: [16, 16, 0, 0],
        legend: { show: false },
        cursor: { y: false, points: { show: false }, drag: { x: false } },
        scales: {
          x: { time: false, range: (_, least, most) => [least, Math.max(most, least + 1)] },
          y: {
            range(_, __, most) {
              // The axis reaches up to the threshold, unless that is so high that the data would be squashed flat.
              const threshold = latest.current.detail.points.at(-1)?.threshold ?? 0;
              return [0, 1.06 * Math.max(most, threshold < most * (side === "whole" ? 3 : 1.5) ? threshold : 0)];
            },
          },
        },
        axes: [
          {
            ...axis,
            size: 30,
            grid: { show: false },
            incrs: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 50_000],
          },
          { ...axis, size: 56, values: (_, ticks) => ticks.map(short) },
        ],
        series: [
          {},
          ...STACK.toReversed().map((layer) => ({ fill: colour(layer), width: 0, points: { show: false } })),
          { show: side === "whole", stroke: colour("text"), width: 2, points: { show: false } },
        ],
        hooks: {
          draw: [(drawn) => drawMarks(drawn, latest.current)],
          setCursor: [(moved) => setPointed(hovered(moved))],
        },
      },
      buildSeries(latest.current.detail, side),
      element,
    );
    made.over.addEventListener("click", () => latest.current.onTurn(hovered(made) || latest.current.turn));
    made.over.addEventListener("dblclick", () => latest.current.onOpen(hovered(made) || latest.current.turn));
    const resizing = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizing.observe(element);
    plot.current = made;
    return () => {
      resizing.disconnect();
      made.destroy();
    };
  }, [dark]);
  useEffect(() => plot.current?.setData(buildSeries(detail, side)), [detail]);
  useEffect(() => plot.current?.redraw(false), [turn]);

  const point = detail.points[pointed - 1];
  const cut = side === "sent" && detail.cuts.find((one) => one.turn === pointed);
  const left = positionOf(pointed, detail);
  return (
    <figure>
      <figcaption>{label}</figcaption>
      <div class="plot">
        <div ref={box} role="img" aria-label={`${label}, by turn. The table beside it has the figures.`} />
        <div class="over-plot">
          {side === "sent" && (
            <CutMarkers detail={detail} turn={turn} onPoint={setPointed} onTurn={onTurn} onOpen={onOpen} />
          )}
          {point && (
            <div role="tooltip" style={{ left, translate: `-${left}` }}>
              {cut ? describeCutMade(cut) : `Turn ${formatCount(pointed)}: ${short(sumLayers(point[side]))} tokens`}
            </div>
          )}
        </div>
      </div>
    </figure>
  );
}
