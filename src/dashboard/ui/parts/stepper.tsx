import { useEffect, useRef } from "preact/hooks";
import { formatCount } from "../../../base/text.ts";

export function Stepper(props: { name: string; value: number; most: number; onChange(value: number): void }) {
  const { name, value, most, onChange } = props;
  const set = (next: number) => onChange(Math.max(1, Math.min(most, Math.round(next) || value)));
  const field = useRef<HTMLInputElement>(null);
  // The field is written only when `value` changes, so that a refresh does not undo what the user is typing.
  useEffect(() => {
    if (field.current) field.current.valueAsNumber = value;
  }, [value]);
  // The buttons stay enabled at the first and last value, because a disabled button loses the keyboard's focus.
  const step = (way: string, arrow: string, to: number) => (
    <button
      type="button"
      aria-label={`${way} ${name.toLowerCase()}`}
      aria-disabled={to < 1 || to > most}
      onClick={() => set(to)}
    >
      {arrow}
    </button>
  );
  return (
    <div class="row">
      {step("Previous", "←", value - 1)}
      <label>
        {name}{" "}
        <input
          ref={field}
          type="number"
          min={1}
          max={most}
          onChange={({ currentTarget }) => set(currentTarget.valueAsNumber)}
        />{" "}
        of {formatCount(most)}
      </label>
      {step("Next", "→", value + 1)}
    </div>
  );
}
