/** A row of buttons, of which one is pressed. */
export function Tabs<Name extends string>(props: {
  label: string;
  choices: [name: Name, text: string][];
  chosen: string;
  onChoose(name: Name): void;
}) {
  const { label, choices, chosen, onChoose } = props;
  return (
    <fieldset class="row" aria-label={label}>
      {choices.map(([name, text]) => (
        <button key={name} type="button" aria-pressed={name === chosen} onClick={() => onChoose(name)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}
