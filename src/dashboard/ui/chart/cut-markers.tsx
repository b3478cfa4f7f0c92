import { short } from "../../../base/figures.ts";
import { formatCount } from "../../../base/text.ts";
import { REASONS } from "../../../engine/stats/reasons.ts";
import type { Detail, ListedCut } from "../../model.ts";
import { describeCutKind } from "../labels.ts";

/** With more cuts than this, the markers are drawn smaller. */
const CROWDED = 60;

export const describeCutMade = ({ turn, kind, reason, tokensBefore, tokensAfter, watched }: ListedCut): string =>
  `${describeCutKind({ kind, watched })} in turn ${formatCount(turn)}, from ${short(tokensBefore)} to ${short(tokensAfter)} tokens: ${REASONS[reason]}.`;

/** How far across the plot a turn stands. */
export const positionOf = (turn: number, { points }: Detail): string =>
  `${(100 * (turn - 1)) / Math.max(1, points.length - 1)}%`;

/** Enter opens the marker that has the focus, so a key that chooses a cut must move the focus too. */
export const focusMarker = (turn: number): void => document.getElementById(`cut-${turn}`)?.focus();

/** A button over each cut. They are one stop for Tab, and the arrow keys go from one to the next. */
export function CutMarkers(props: {
  detail: Detail;
  turn: number;
  /** The turn under the mouse or the focus, or 0. */
  onPoint(turn: number): void;
  onTurn(turn: number): void;
  onOpen(turn: number): void;
}) {
  const { detail, turn, onPoint, onTurn, onOpen } = props;
  const { cuts } = detail;
  const tabStop = cuts.findLast((cut) => cut.turn <= turn) ?? cuts[0];
  const onKey = (event: KeyboardEvent, index: number) => {
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: cuts.length - 1 }[event.key];
    if (next !== undefined || event.key === "Enter") event.preventDefault();
    if (event.key === "Enter") onOpen(cuts[index]?.turn ?? turn);
    const cut = cuts[next ?? -1];
    if (!cut) return;
    focusMarker(cut.turn);
    onTurn(cut.turn);
  };
  // A marker takes clicks only up to halfway to its neighbour.
  const reach = (cut: ListedCut, neighbour: ListedCut | undefined) =>
    `${neighbour ? (50 * Math.abs(neighbour.turn - cut.turn)) / (detail.points.length - 1) : 100}cqw`;
  return (
    <fieldset class={cuts.length > CROWDED ? "markers crowded" : "markers"} aria-label="Cuts">
      {cuts.map((cut, index) => (
        <button
          key={cut.turn}
          id={`cut-${cut.turn}`}
          type="button"
          class={cut.kind}
          style={{
            left: positionOf(cut.turn, detail),
            "--before": reach(cut, cuts[index - 1]),
            "--after": reach(cut, cuts[index + 1]),
          }}
          aria-label={describeCutMade(cut)}
          aria-current={cut.turn === turn}
          tabIndex={cut === tabStop ? 0 : -1}
          onMouseEnter={() => onPoint(cut.turn)}
          onMouseLeave={() => onPoint(0)}
          onFocus={() => onPoint(cut.turn)}
          onBlur={() => onPoint(0)}
          onClick={({ detail: clicks }) => (clicks > 1 ? onOpen : onTurn)(cut.turn)}
          onKeyDown={(event) => onKey(event, index)}
        />
      ))}
    </fieldset>
  );
}
