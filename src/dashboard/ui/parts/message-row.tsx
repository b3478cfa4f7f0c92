import { short } from "../../../base/figures.ts";
import { clip } from "../../../base/text.ts";
import { describeForm } from "../../follow/describe-form.ts";
import type { Piece, Row, ShownReminder } from "../../model.ts";
import { capitalise } from "../labels.ts";
import { linkTo, openOriginal, type Place } from "../place.ts";
import { Fold } from "./fold.tsx";
import { Marked, WithHandles } from "./marked.tsx";

const QUOTE_LENGTH = 600;

export function Summary({ text, about, query }: { text: string; about: string; query?: string }) {
  return (
    <Fold name="summary" class="panel summary" label={`Read the summary, ${about}`}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it only while it has the focus */}
      <pre tabIndex={0}>
        <WithHandles text={text} query={query} />
      </pre>
    </Fold>
  );
}

export function MessageRow({ row, place }: { row: Row; place: Place }) {
  const { number, role, thinking, changed, tokens, tokensSent, pieces } = row;
  const { session, turn, query } = place;
  return (
    <article class="message" aria-current={number === place.message ? "location" : undefined}>
      <div class="caption">
        <h3>
          {number ? `${number}. ${role}` : "System prompt and tools"}{" "}
          {changed && <span class="badge">changed by this cut</span>}
        </h3>
        <span class="quiet">
          {tokens === tokensSent ? short(tokens) : `${short(tokens)} → ${short(tokensSent)}`} tokens
          {number > 0 && pieces.length > 0 && " · "}
          {number > 0 && pieces.length > 0 && (
            <a
              href={linkTo({ session, follow: "message", message: number, chosen: turn, query })}
              aria-label={`Follow message ${number}`}
            >
              Follow
            </a>
          )}
        </span>
      </div>
      {thinking && (
        <div class="pair quiet">
          <div>Thinking</div>
          <div>{thinking === "sent" ? "Sent as it came" : "Removed"}</div>
        </div>
      )}
      {pieces.map((piece, index) => {
        const open = () => openOriginal({ handle: piece.handle, message: number, offset: piece.offset });
        const isAsked = number === (place.message ?? 0) && piece.handle === place.piece;
        return (
          <div class={isAsked ? "pair asked" : "pair"} key={index}>
            <div>
              <div class="caption quiet">
                {piece.label}
                {pieces.length > 1 && ` · ${short(piece.tokens)} tokens`}
                <button type="button" class="link" onClick={open}>
                  {piece.isMedia ? "Open the attachment" : piece.clipped || piece.offset ? "Open all of it" : "Open"}
                </button>
              </div>
              <Start piece={piece} query={query} />
            </div>
            <Seen piece={piece} query={query} open={open} />
          </div>
        );
      })}
      {row.reminders?.map((reminder, index) => (
        <Reminder key={index} reminder={reminder} query={query} />
      ))}
    </article>
  );
}

function Reminder({ reminder: { text, tokens, sources }, query }: { reminder: ShownReminder; query?: string }) {
  return (
    <section class="pair" aria-label="Reminder">
      <div>
        <div class="caption quiet">The client did not send this.{sources.length > 0 && " Its sources:"}</div>
        {sources.map(({ handle, label, message }) => (
          <div key={handle}>
            <button type="button" class="link" onClick={() => openOriginal({ handle, message })}>
              {label}
            </button>
          </div>
        ))}
      </div>
      <div>
        <div class="caption">A reminder, of {short(tokens)} tokens</div>
        <pre>
          <Marked text={text} query={query} />
        </pre>
      </div>
    </section>
  );
}

const Start = ({ piece: { text, offset, clipped }, query }: { piece: Piece; query?: string }) => (
  <pre>
    <Marked text={`${offset ? "…" : ""}${text}${clipped ? "…" : ""}`} query={query} />
  </pre>
);

function Seen({ piece, query, open }: { piece: Piece; query?: string; open(): void }) {
  const { form, standIn, isArgument, was } = piece;
  if (form === "whole" && !was) return <div class="caption quiet">Sent as it came</div>;
  const isEvicted = form === "placeholder" || form === "excerpt";
  const evicted = isArgument ? `Dropped from the call${standIn && ", whose result has "}` : "Evicted, to ";
  const caption = !isEvicted
    ? capitalise(describeForm(piece))
    : standIn
      ? evicted + describeForm(piece)
      : "Evicted, under the placeholder of its call";
  return (
    <div>
      <div class="caption">
        <span class="form" data-form={form}>
          {caption}
        </span>
        {was && <span class="quiet">before this cut: {describeForm(was)}</span>}
      </div>
      {standIn && isEvicted && (
        <button type="button" class="placeholder" title="Open the original" onClick={open}>
          <Marked text={standIn} query={query} />
        </button>
      )}
      {standIn && form === "quoted" && piece.share !== 1 && (
        <pre>
          <Marked text={clip(standIn, QUOTE_LENGTH)} query={query} />
        </pre>
      )}
    </div>
  );
}
