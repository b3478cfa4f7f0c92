import { useLayoutEffect } from "preact/hooks";

/** Goes to the cut before or after a turn, by its buttons or by the keys `[` and `]`. */
export function CutStepper(props: {
  cuts: { turn: number }[];
  turn: number;
  onTurn(turn: number): void;
  /** Called too where a key has gone to the turn. */
  onKey?(turn: number): void;
}) {
  const { cuts, turn, onTurn } = props;
  const steps = [
    { key: "[", text: "Previous cut", cut: cuts.findLast((cut) => cut.turn < turn) },
    { key: "]", text: "Next cut", cut: cuts.find((cut) => cut.turn > turn) },
  ];
  // A plain effect runs after the paint, and a key that is pressed quickly would step from the turn before.
  useLayoutEffect(() => {
    const onKey = ({ key, target, metaKey }: KeyboardEvent) => {
      const isBusy = target instanceof Element && target.closest("dialog, select, input:not([type=range])");
      const cut = steps.find((step) => step.key === key)?.cut;
      if (!cut || isBusy || metaKey) return;
      onTurn(cut.turn);
      props.onKey?.(cut.turn);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
  if (!cuts.length) return null;
  return (
    <div class="row">
      {steps.map(({ key, text, cut }) => (
        <button
          key={key}
          type="button"
          aria-keyshortcuts={key}
          aria-disabled={!cut}
          onClick={() => cut && onTurn(cut.turn)}
        >
          {text} <kbd>{key}</kbd>
        </button>
      ))}
    </div>
  );
}
