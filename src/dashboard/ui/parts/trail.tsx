import { clip, formatCount } from "../../../base/text.ts";
import { describeCut, describeForm, describeHidden } from "../../follow/describe-form.ts";
import type { Stage, Trail } from "../../follow/follow.ts";
import { capitalise, describeSource, when, withDots } from "../labels.ts";
import { linkTo, openOriginal } from "../place.ts";
import { Fold } from "./fold.tsx";
import { Marked } from "./marked.tsx";

const STAND_IN_LENGTH = 4000;

interface Props {
  trail: Trail;
  turns: number;
  /** By default the last whose history held it. */
  turn?: number;
  query?: string;
  /** Where in its text the hit starts. */
  offset?: number;
}

const stageAt = ({ stages }: Trail, turn = 0) => stages.find(({ from, to }) => from <= turn && turn <= to);

export function linkIntoConversation({ trail, turns, turn, query, offset }: Props): string {
  const [then, last] = [stageAt(trail, turn), trail.stages.at(-1)];
  const { sessionId: session, handle: piece } = trail;
  const message = (then ?? last ?? trail).message;
  return linkTo({ session, turn: then ? turn : (last?.to ?? turns + 1), message, piece, pieceAt: offset, query });
}

/** One original's forms through a session. `isOpen` lists them at once, and otherwise on a click. */
export function TrailPanel(props: Props & { turn: number; isOpen: boolean }) {
  const { trail, turns, turn, isOpen } = props;
  const { stages, target, at } = trail;
  const [first, then] = [stages[0], stageAt(trail, turn)];
  const share = (count: number) => `${(100 * count) / turns}%`;
  const now = then ? describeForm(then) : first && turn < first.from ? "not there yet" : "not in the client's history";
  return (
    <article class="panel">
      <div class="heading">
        <div>
          <h2>{trail.tool ? `${trail.label}, message ${formatCount(trail.message)}` : describeSource(trail)}</h2>
          <p class="quiet breaks">
            {withDots(target, first && `came in at turn ${formatCount(first.from)}`, when(at))}
          </p>
        </div>
        <div class="row">
          <a class="button" href={linkIntoConversation(props)}>
            Show in the conversation
          </a>
          <button type="button" onClick={() => openOriginal({ ...trail, offset: props.offset })}>
            Open
          </button>
        </div>
      </div>
      <p class="verdict">
        {first
          ? `In turn ${formatCount(turn)}${then?.watched ? ", had it not been only watched" : ""}: ${now}. ${then ? describeHidden(then) : ""}`
          : "No model call has carried it."}
      </p>
      {first && (
        <>
          <div class="strip" aria-hidden="true">
            {stages.map((stage) => (
              <span
                key={stage.from}
                data-form={stage.form}
                title={describeForm(stage)}
                style={{ left: share(stage.from - 1), width: share(stage.to - stage.from + 1) }}
              />
            ))}
            <i style={{ left: share(turn - 0.5) }} />
          </div>
          <Fold name={`${trail.handle}-${trail.message}`} label="Turn by turn" startsOpen={isOpen}>
            <ol class="stages">
              {stages.map((stage, index) => (
                <StageRow key={stage.from} {...props} stage={stage} next={stages[index + 1]?.from ?? turns + 1} />
              ))}
            </ol>
          </Fold>
        </>
      )}
    </article>
  );
}

function StageRow(props: Props & { stage: Stage; next: number }) {
  const { stage, next, query } = props;
  const { from, to, cut, standIn, reminded, watched } = stage;
  const range = (first: number, last: number) =>
    first === last ? `Turn ${formatCount(first)}` : `Turns ${formatCount(first)}–${formatCount(last)}`;
  return (
    <>
      <li>
        <a href={linkIntoConversation({ ...props, turn: from })}>{range(from, to)}</a>
        <div>
          <span class="form" data-form={stage.form}>
            {capitalise(describeForm(stage))}
          </span>
          {cut && `, after ${describeCut(cut)}`}
          {watched && ", had these turns not been only watched"}. {describeHidden(stage)}
          {[stage.share !== 1 && standIn, reminded].map(
            (text, index) =>
              text && (
                <pre key={index}>
                  <Marked text={clip(text, STAND_IN_LENGTH)} query={query} />
                </pre>
              ),
          )}
        </div>
      </li>
      {next > to + 1 && (
        <li class="quiet">
          <span>{range(to + 1, next - 1)}</span>
          <div>The client's own history did not have it: it had gone back, compacted or cleared it.</div>
        </li>
      )}
    </>
  );
}
