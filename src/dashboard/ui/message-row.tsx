import { short } from "../../util/figures.ts";
import type { Piece, Row } from "../model.ts";

type Open = (handle: string) => void;

export function Summary({ text, about, open }: { text: string; about: string; open: Open }) {
  // Splitting on a capturing group puts the handles at the odd indexes.
  const parts = text.split(/\b(r_[0-9a-f]{12,17})\b/);
  return (
    <details class="panel summary">
      <summary>Read the summary, which stands for {about}</summary>
      <pre>
        {parts.map((part, index) =>
          index % 2 ? (
            <button key={index} type="button" class="link" onClick={() => open(part)}>
              {part}
            </button>
          ) : (
            part
          ),
        )}
      </pre>
    </details>
  );
}

export function MessageRow({ row, open }: { row: Row; open: Open }) {
  const { number, role, thinking, summarised, pieces } = row;
  return (
    <article>
      <h3>{number ? `${number}. ${role}` : "System prompt"}</h3>
      {thinking && (
        <div class="pair quiet">
          <div>Thinking</div>
          <div>{thinking === "sent" ? "Sent as it came" : "Removed"}</div>
        </div>
      )}
      {pieces.map((piece, index) => (
        <div class="pair" key={index}>
          <Original piece={piece} open={open} />
          <Seen piece={piece} summarised={summarised} open={open} />
        </div>
      ))}
    </article>
  );
}

function Original({ piece: { label, tokens, handle, text, clipped }, open }: { piece: Piece; open: Open }) {
  return (
    <div>
      <div class="caption quiet">
        {label} · about {short(tokens)} tokens
        {clipped && (
          <button type="button" class="link" onClick={() => open(handle)}>
            Open all of it
          </button>
        )}
      </div>
      <pre>{clipped ? `${text}…` : text}</pre>
    </div>
  );
}

function Seen({ piece, summarised, open }: { piece: Piece; summarised: boolean; open: Open }) {
  const { placeholder, isArgument, handle, text, clipped } = piece;
  if (summarised) return <div class="caption quiet">Left to the summary</div>;
  if (placeholder === undefined)
    return (
      <div>
        <div class="caption quiet">Sent as it came</div>
        <pre>{clipped ? `${text}…` : text}</pre>
      </div>
    );
  return (
    <div>
      <div class="caption edited">
        {isArgument ? `Dropped from the call${placeholder && ", whose result says"}` : "Evicted"}
      </div>
      {placeholder && (
        <button type="button" class="placeholder" title="Open the payload" onClick={() => open(handle)}>
          {placeholder}
        </button>
      )}
    </div>
  );
}
