import { useEffect, useRef } from "preact/hooks";
import { formatCount } from "../../../base/text.ts";

export function Stepper({
  name,
  value,
  most,
  onChange,
}: {
  name: string;
  value: number;
  most: number;
  onChange(value: number): void;
}) {
  const set = (next: number) => onChange(Math.max(1, Math.min(most, Math.round(next) || value)));
  const field = useRef<HTMLInputElement>(null);
  // The field is written only when `value` changes, so that a refresh does not undo what the user is typing.
  useEffect(() => {
    if (field.current) field.current.valueAsNumber = value;
  }, [value]);
  // The buttons stay enabled at the first and last value, because a disabled button loses the keyboard's focus.
  return (
    <div class="row">
      <button
        type="button"
        aria-label={`Previous ${name.toLowerCase()}`}
        aria-disabled={value <= 1}
        onClick={() => set(value - 1)}
      >
        ←
      </button>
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
      <button
        type="button"
        aria-label={`Next ${name.toLowerCase()}`}
        aria-disabled={value >= most}
        onClick={() => set(value + 1)}
      >
        →
      </button>
    </div>
  );
}
