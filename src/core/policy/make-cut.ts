import { sum } from "../../base/lists.ts";
import { hashSummarised } from "./carry-cut.ts";
import { clipNewest } from "./clip-newest.ts";
import { compact } from "./compact.ts";
import { type Compaction, type Cut, NO_CUT, plainIdOf, type Reminder, sealCut, withReminders } from "./cut.ts";
import { type CutInputs, evict, evictMedia } from "./evict.ts";
import { chooseAttachmentsToShed } from "./held-attachments.ts";
import type { Layout } from "./layout.ts";
import { chooseMediaToShed, isOverMediaBudget, measureLoad, mediaIn } from "./media-budget.ts";
import type { RequestRecord } from "./record.ts";
import { standsIn, tokensInReminders } from "./reminders.ts";
import { layOutNewCut, type RequestState } from "./request-state.ts";
import { isSteppingAside } from "./rewrites.ts";
import { stalePayloads } from "./stale-payloads.ts";
import { chooseTail } from "./tail.ts";
import { allThinking } from "./thinking.ts";
import { COMPACTION_MARGIN, type CutReason } from "./timing.ts";
import { describeSettings } from "./view-settings.ts";

/** At the threshold, eviction alone will do if it leaves at most this share of it. */
const CLEAR_OF_THRESHOLD = 0.75;

/** What a request is sent with. */
export interface Decision {
  layout: Layout;
  record: RequestRecord;
  /** Set where the view does not extend the one before. */
  made?: { cut: Cut; kind: "evict" | "compact"; reason: CutReason };
  /** Set where the view gains reminders: those, and the cut that holds them. */
  added?: Reminder[];
  reminded?: Cut;
}

export function keepCut({ layout, record }: RequestState, rent = record.rent): Decision {
  const toldAside = record.toldAside || isSteppingAside(record, layout) || undefined;
  return { layout, record: { ...record, rent, toldAside } };
}

/** Makes a cut, or keeps the inherited one where a new one would change nothing. */
export function makeCut(
  state: RequestState,
  options: { reason: CutReason; times: number[]; focus?: string; narrative?: string },
): Decision {
  const { transcript, limits, ancestor } = state;
  const { reason } = options;
  const settings = describeSettings(state);
  const inputs: CutInputs = { ...state, ...options };
  const inherited = settings.settings === state.record.settings ? state.cut : undefined;
  const layout = shrink(inputs, layOutNewCut(state, inherited ?? { edits: [] }), reason);
  const cut = sealCut(layout);
  const record = { ...state.record, ...settings, controls: state.controls, rent: 0 };

  const before = withReminders(state.cut ?? NO_CUT, state.layout.reminders);
  // A pin whose text the view holds already is no reason to lose the cache over old reminders.
  const same = reason === "pin" ? plainIdOf(cut) === plainIdOf(before) : cut.id === before.id && reason !== "history";
  // The first binding model to see an edited history takes the old thinking out, and the next model may bring it back.
  // Either is a cut too.
  const isBindingChanged = record.bound
    ? !ancestor?.record.bound && state.layout.withoutThinking.size > 0
    : Boolean(ancestor?.record.bound && ancestor.record.staleThinking.length);
  const isStuck = (view: Layout) => view.tokens >= limits.threshold || isOverMediaBudget(state, view);
  if (same && !isBindingChanged) return { layout: state.layout, record: { ...record, stuck: isStuck(state.layout) } };
  const compacted = cut.compaction && cut.compaction !== inherited?.compaction;
  return {
    layout,
    record: {
      ...record,
      cut: cut.id,
      unsent: reason === "compress" || undefined,
      stuck: isStuck(layout),
      shift: undefined,
      summarised: cut.compaction && summarisedWords(state, cut.compaction),
      staleThinking: transcript.conversation.keepsThinking ? record.staleThinking : allThinking(transcript),
    },
    made: { cut, kind: compacted ? "compact" : "evict", reason },
  };
}

/** The same decision with more reminders. They follow the newest words, so the view still extends the one before. */
export function addReminders({ transcript, ancestor }: RequestState, decision: Decision, added: Reminder[]): Decision {
  if (!added.length) return decision;
  const { layout, record, made } = decision;
  const cut = made?.cut ?? ancestor?.cut ?? NO_CUT;
  // A stored cut counts the messages as they stood when it was made.
  const { shift = 0 } = record;
  const reminded = withReminders(cut, [
    ...(cut.reminders ?? []).filter((one) => standsIn(transcript, one, shift)),
    ...added.map((one) => ({ ...one, message: one.message - shift })),
  ]);
  return {
    layout: { ...layout, reminders: [...layout.reminders, ...added], tokens: layout.tokens + tokensInReminders(added) },
    record: { ...record, cut: reminded.id },
    made,
    added,
    reminded,
  };
}

/** A summary that stays goes on standing for the first message that it was written from. */
function summarisedWords(
  { transcript, cut, record }: RequestState,
  compaction: Compaction,
): RequestRecord["summarised"] {
  const now = hashSummarised(transcript, compaction);
  return compaction === cut?.compaction && record.summarised ? { ...now, opening: record.summarised.opening } : now;
}

function shrink(inputs: CutInputs, start: Layout, reason: CutReason): Layout {
  const { config, limits, transcript } = inputs;
  if (reason === "off") {
    const restored = layOutNewCut(inputs, { edits: [] });
    return restored.tokens > limits.window || isOverMediaBudget(inputs, restored) ? start : restored;
  }
  // A change of pins alone takes nothing more out, so the cache survives if the view held their text already.
  if (reason === "pin" && start.tokens < limits.threshold) return start;
  const best = evictOrCompact(inputs, start, reason);
  const mayEdit = (config.eviction.enabled || config.compression.enabled) && !transcript.conversation.noEviction;
  if (!mayEdit) return best;
  const forcedOut = chooseAttachmentsToShed(inputs, best, reason === "refused").filter(({ part }) => !part.fixed);
  const fitting = fitMedia(inputs, evictMedia(inputs, best, forcedOut), {
    wasOver: isOverMediaBudget(inputs, start),
    refused: reason === "oversize",
  });
  return fitting.tokens > limits.window ? clipNewest(inputs, fitting) : fitting;
}

function fitMedia(inputs: CutInputs, layout: Layout, why: { wasOver: boolean; refused: boolean }): Layout {
  if (!why.wasOver && !isOverMediaBudget(inputs, layout)) return layout;
  // Where the cut has already lightened the view, the newest media gets another try.
  const refused = why.refused && measureLoad(layout).bytes > measureLoad(inputs.layout).bytes * 0.9;
  const shed = (view: Layout) => evictMedia(inputs, view, chooseMediaToShed(inputs, view, refused));
  const lighter = shed(layout);
  // Some media has no room for a placeholder, and leaves only with its turn.
  const needsSummary = mediaIn(lighter).some(({ part }) => part.fixed) && isOverMediaBudget(inputs, lighter);
  const tail = needsSummary && inputs.config.compression.enabled && chooseTail(inputs, "early", layout);
  return tail ? shed(compact(inputs, tail, layout.compaction)) : lighter;
}

function evictOrCompact(inputs: CutInputs, start: Layout, reason: CutReason): Layout {
  const { limits, focus, ancestor, record } = inputs;
  const stale = stalePayloads(inputs, start);
  let done: Layout | undefined;
  const evicted = () => (done ??= evict(inputs, start, stale));
  const least = start.tokens - sum(stale, ({ tokens }) => tokens);
  // To write every placeholder is dear, and needless where the answer is the same whether they save all or nothing.
  const onceEvicted = <Answer>(ask: (tokens: number) => Answer) =>
    ask(ask(least) === ask(start.tokens) ? least : evicted().tokens);
  const urgency = onceEvicted((left) => compactionUrgency(inputs, { start, left, reason }));
  const tail = urgency && chooseTail(inputs, urgency, start);
  if (!tail) return evicted();

  let compacted = compact(inputs, tail, start.compaction);
  if (reason === "compress" && start.compaction && compacted.tokens <= limits.window) {
    // Asking twice changes nothing, and asking for another focus or model is obeyed though the view may grow.
    if (start.compaction.summary === compacted.compaction?.summary) return start;
    if (focus || ancestor?.record.model !== record.model) return compacted;
  }
  const margin = urgency === "early" ? COMPACTION_MARGIN : 1;
  const wins = ({ tokens }: Layout) =>
    reason === "compress" ? tokens < start.tokens : onceEvicted((left) => tokens < left * margin);
  // A verbatim tail brings back what earlier cuts evicted from it, which can cost more than the summary saves.
  if (compacted.tokens > limits.window || (!wins(compacted) && urgency !== "early")) {
    compacted = evict(inputs, compacted, stalePayloads(inputs, compacted));
  }
  return wins(compacted) ? compacted : evicted();
}

/** `left` is the size of the view after eviction alone. */
function compactionUrgency(
  { config, limits, transcript }: RequestState,
  { start, left, reason }: { start: Layout; left: number; reason: CutReason },
) {
  if (reason === "compress") return "required";
  if (!config.compression.enabled) return undefined;
  // The two differ only in whether the open turn may lose its manual thinking.
  if (reason === "refused" || left > limits.window)
    return transcript.conversation.manualThinking ? "required" : "threshold";
  const stillNear = start.tokens >= limits.threshold && left > limits.threshold * CLEAR_OF_THRESHOLD;
  const tooDear = reason === "agent" && left - transcript.preamble.tokens > limits.compacted;
  if (stillNear || tooDear || reason === "idle") return "threshold";
  return left > limits.early ? "early" : undefined;
}
