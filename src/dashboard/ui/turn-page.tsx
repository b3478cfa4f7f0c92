import { useEffect, useRef, useState } from "preact/hooks";
import { REASONS } from "../../stats/reasons.ts";
import { short } from "../../util/figures.ts";
import { formatCount, plural } from "../../util/text.ts";
import type { Card, Shown } from "../model.ts";
import { api } from "./api.ts";
import { useLoad } from "./hooks.ts";
import { sumLayers } from "./layers.ts";
import { go } from "./links.ts";
import { MessageRow, Summary } from "./message-row.tsx";
import { Status, Trail, when } from "./parts.tsx";

const CHOICES: [Shown, string][] = [
  ["sent", "In the view"],
  ["edited", "Edited"],
  ["summarised", "Summarised"],
];

export function TurnPage({ card, turn, open }: { card: Card; turn: number; open(handle: string): void }) {
  const session = card.id;
  const [{ shown, page }, setPart] = useState<{ shown: Shown; page: number }>({ shown: "sent", page: 1 });
  const { data: detail } = useLoad(() => api.session(session), [session, card.calls]);
  const { data, error } = useLoad(() => api.turn({ session, turn, shown, page }), [session, turn, shown, page]);
  useEffect(() => scrollTo(0, 0), [page]);
  const point = detail?.points[turn - 1];
  const cut = detail?.cuts.find((one) => one.turn === turn);
  return (
    <>
      <Trail card={card} />
      <div class="heading">
        <div>
          <h1>
            What the model {data?.watched ? "would have seen" : "saw"} in turn {formatCount(turn)}
          </h1>
          <p class="quiet">
            {point &&
              [`${short(sumLayers(point.sent))} tokens, in place of ${short(sumLayers(point.whole))}`, when(point.at)]
                .filter(Boolean)
                .join(" · ")}
            {cut && ` · ${cut.kind === "evict" ? "Evicted" : "Compacted"} in this turn: ${REASONS[cut.reason]}`}
          </p>
        </div>
        <Stepper name="Turn" value={turn} most={card.calls} onChange={(next) => go({ session, turn: next })} />
      </div>
      <Status data={data} error={error} />
      {data && !error && (
        <>
          {data.summary && (
            <Summary text={data.summary} about={plural(data.counts.summarised, "earlier message")} open={open} />
          )}
          <div class="heading">
            <fieldset class="row" aria-label="Messages to show">
              {CHOICES.map(([name, label]) => (
                <button
                  key={name}
                  type="button"
                  aria-pressed={name === shown}
                  onClick={() => setPart({ shown: name, page: 1 })}
                >
                  {label} ({formatCount(data.counts[name])})
                </button>
              ))}
            </fieldset>
            {data.pages > 1 && (
              <Stepper
                name="Page"
                value={data.page}
                most={data.pages}
                onChange={(next) => setPart({ shown, page: next })}
              />
            )}
          </div>
          <div class="panel">
            <div class="pair">
              <h2>The original</h2>
              <h2>What the model saw</h2>
            </div>
            {data.rows.map((row) => (
              <MessageRow key={row.number} row={row} open={open} />
            ))}
            {!data.rows.length && <p class="quiet">No message of this turn is {shown}.</p>}
          </div>
          {data.page < data.pages && (
            <button type="button" onClick={() => setPart({ shown, page: data.page + 1 })}>
              Later messages
            </button>
          )}
        </>
      )}
    </>
  );
}

function Stepper({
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
