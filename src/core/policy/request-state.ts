import { readClaudeVersion } from "../../base/config/model-terms.ts";
import { type ModelProfile, modelProfile } from "../../base/config/models.ts";
import type { Config } from "../../base/config/schema.ts";
import { type KeptText, keepFramedText } from "../summary/kept-from-results.ts";
import { remember } from "../transcript/notes.ts";
import type { RecallTools } from "../transcript/pointer.ts";
import { type Original, openingReply, type Transcript } from "../transcript/transcript.ts";
import { type WorkingSet, workingSet } from "../working-set/working-set.ts";
import { type Budgets, budgetsFor } from "./budgets.ts";
import { trackHabits } from "./cache-habits.ts";
import { profileInUse } from "./cache-terms.ts";
import { carryCut } from "./carry-cut.ts";
import { thresholdBelow } from "./client-threshold.ts";
import type { Cut, Edit, Edits } from "./cut.ts";
import { frameHandover, type Handover } from "./handover.ts";
import { type Layout, layOut } from "./layout.ts";
import { learntLimits } from "./learnt-limits.ts";
import { type Limits, limitsFor } from "./limits.ts";
import { type Controls, hashControls, type Mode, withoutImaginedCut } from "./mode.ts";
import { findPinned, type Pinned, pinBudget, writePins } from "./pins.ts";
import type { AddedTools, Ancestor, Correction, RequestRecord } from "./record.ts";
import { remindersKeptByCut } from "./reminders.ts";
import { trackRewrites } from "./rewrites.ts";
import { countLostTokens } from "./shrunk-results.ts";
import { allThinking, hashThinking, inheritStaleThinking, removedThinking } from "./thinking.ts";
import { toolPolicy } from "./tool-policy.ts";
import { describeSettings } from "./view-settings.ts";

/** All that the policy knows about one request. */
export interface RequestState {
  transcript: Transcript;
  config: Config;
  /** Unset where the model has no recall tools, so that the view must not promise any. */
  tools?: RecallTools;
  model: ModelProfile;
  budgets: Budgets;
  limits: Limits;
  working: WorkingSet;
  mode: Mode;
  /** A hash of the session's controls as they are now. The record has those that its cut obeys. */
  controls?: string;
  pinned: Pinned;
  handover?: Handover;
  /** What stays of each result that carries the user's words or a mode in a frame. */
  framedText(): Map<Original, KeptText>;
  ancestor?: Ancestor;
  /** The inherited cut, the view that it gives, and the record that goes with it if no new cut is made. */
  cut?: Cut;
  layout: Layout;
  record: RequestRecord;
  isRetry: boolean;
  userJustSpoke: boolean;
  /** The history does not continue the session's last request, so the provider has cached little of it. */
  diverged: boolean;
  /** It does continue it, but the client has changed an old message. */
  rewrote: boolean;
  /** Set for a client that rewrites: how many tokens of each prompt the provider has lately reported as not cached. */
  uncachedTokens?: number;
  /** How many tokens of the view will miss the cache even without a cut, as the client has just shortened a result. */
  lostTokens: number;
  /** The place of the first message in which it has done so. */
  firstShortened?: number;
  /** The size at which the client would compact by itself, where that is known. */
  compactsAt?: number;
}

export function assessRequest(options: {
  transcript: Transcript;
  config: Config;
  tools?: RecallTools;
  addedTools?: AddedTools;
  correction?: Correction;
  ancestor?: Ancestor;
  /** The last node of the session's latest request. */
  sessionHead?: string;
  /** Set where the ancestor was found by the request's replies, as the client has rewritten its history. */
  graft?: { uncachedTokens?: number; unheld: Set<string>; shift?: number };
  compactsAt?: number;
  mode?: Mode;
  controls?: Controls;
  isNearby?: boolean;
  now: number;
}): RequestState {
  const { transcript, config, tools, addedTools, correction, sessionHead, graft, compactsAt, now } = options;
  const { mode = "cut", controls } = options;
  const current = describeSettings(options);
  const ancestor =
    options.ancestor?.record.watched && mode !== "watch"
      ? withoutImaginedCut(options.ancestor, current)
      : options.ancestor;
  const { conversation, messages, turnStarts } = transcript;
  const before = ancestor?.record;
  const sameModel = before?.model === conversation.model ? before : undefined;
  const { rewrote, tracked } = trackRewrites(transcript, ancestor, graft?.shift);
  const unseenTurns = turnStarts.filter((start) => start > (ancestor?.index ?? 0)).length;
  const diverged =
    !graft && unseenTurns > 1 && sessionHead !== undefined && !messages.some(({ node }) => node === sessionHead);
  const habits = trackHabits({
    transcript,
    config,
    ancestor,
    changedHistory: rewrote || diverged,
    mayMark: mode === "cut",
    refusesMarks: correction?.refusesMarks,
    now,
  });
  const model = profileInUse(conversation, config, sameModel?.observed, habits);
  const needsThinking = correction?.needsThinking || (!correction?.bound && sameModel?.needsThinking) || undefined;
  // Another Claude does without the thinking that was removed. Other makers' models may need theirs back.
  const staysBound = before?.bound && (sameModel || readClaudeVersion(conversation.model) !== undefined);
  const bound =
    Boolean(staysBound || correction?.bound || model.bindsThinking) && !conversation.keepsThinking && !needsThinking;
  const learnt = learntLimits({ ...options, model: conversation.model, before: sameModel });
  const record: RequestRecord = {
    cut: before?.cut,
    at: now,
    rent: before?.rent ?? 0,
    calibration: correction?.calibration ?? sameModel?.calibration ?? 1,
    window: learnt.window,
    statedWindow: learnt.statedWindow,
    reservesOutput: correction?.reservesOutput ?? sameModel?.reservesOutput,
    observed: learnt.observed,
    habits,
    sizeLimits: learnt.sizeLimits,
    lapses: learnt.lapses,
    model: conversation.model,
    preamble: transcript.preamble.hash,
    // Changed settings are taken up by the decision, which may have to cut for them.
    ...(before && before.settings !== current.settings
      ? { settings: before.settings, customSettings: before.customSettings }
      : current),
    stuck: before?.stuck ?? false,
    bound,
    needsThinking,
    offer: addedTools,
    // To add the tools in mid-conversation, or take them away, is an edit of the prefix. After a refusal, any of it may be stale.
    staleThinking:
      addedTools?.prefix === before?.offer?.prefix && !correction?.bound
        ? inheritStaleThinking(transcript, ancestor, { bound, rewrote })
        : allThinking(transcript),
    signature: hashThinking(transcript, transcript.newestTurn),
    ...tracked,
    mostOutput: Math.max(before?.mostOutput ?? 0, conversation.maxOutputTokens) || undefined,
    toldAside: before?.toldAside,
    summarised: before?.summarised,
    controls: before?.controls,
    watched: mode === "watch" || undefined,
  };
  const cut = ancestor?.cut && (graft || record.shift) ? carryCut(ancestor.cut, transcript, record) : ancestor?.cut;
  const applied = applySettings({ transcript, config, record, compactsAt });
  const layout = layOut(transcript, cut ?? { edits: [] }, removedThinking(transcript, record));
  return {
    transcript,
    tools,
    model,
    ...applied,
    mode,
    controls: hashControls(mode, controls),
    pinned: findPinned(transcript, controls?.pins ?? [], pinBudget(applied.budgets.thresholdTokens)),
    handover: controls?.handover,
    ancestor,
    cut,
    layout,
    record,
    isRetry: ancestor?.index === messages.length - 1,
    userJustSpoke: !openingReply(conversation.messages, conversation.conventions),
    rewrote,
    uncachedTokens: graft?.uncachedTokens,
    lostTokens: graft && conversation.resultsShrink ? countLostTokens(layout, graft.unheld) : 0,
    firstShortened:
      rewrote && conversation.resultsShrink
        ? messages.find(({ originals }) => originals.some(({ hash }) => graft?.unheld.has(hash)))?.index
        : undefined,
    compactsAt,
    diverged,
  };
}

const workingSetOf = remember(
  (transcript: Transcript, config: Config) =>
    workingSet(transcript, (call) => toolPolicy(call, config).keep_files_turns),
  (_, config) => [config],
);

/** The part of a request's state that follows from the `compression` and `eviction` settings. */
export function applySettings({
  transcript,
  config,
  record,
  compactsAt,
}: Pick<RequestState, "transcript" | "config" | "record" | "compactsAt">): Pick<
  RequestState,
  "config" | "budgets" | "limits" | "framedText" | "working"
> {
  const { calibration, sizeLimits } = record;
  const own = budgetsFor(record.model, config, record.window, transcript.preamble.tokens * calibration);
  const clientThreshold = compactsAt ? thresholdBelow(compactsAt, transcript, calibration) : Infinity;
  const budgets = { ...own, thresholdTokens: Math.min(own.thresholdTokens, clientThreshold) };
  const reservesOutput = record.reservesOutput ?? modelProfile(record.model, config).reservesOutput;
  const limits = limitsFor({ transcript, config, budgets, calibration, sizeLimits, clientThreshold, reservesOutput });
  let framed: Map<Original, KeptText> | undefined;
  return {
    config,
    budgets,
    limits,
    framedText: () => (framed ??= keepFramedText(transcript, limits.room / 16)),
    working: workingSetOf(transcript, config),
  };
}

/** The view that a new cut with these edits would give. */
export function layOutNewCut(state: RequestState, given: Edits, reminders = remindersKeptByCut(state)): Layout {
  const { transcript, record, pinned, handover, limits, tools } = state;
  const removed = record.bound ? allThinking(transcript) : removedThinking(transcript, record);
  const isPinned = ({ message, slot }: Edit) => {
    const original = transcript.messages[message]?.originals[slot];
    return original !== undefined && pinned.originals.has(original);
  };
  const edits = pinned.originals.size ? given.edits.filter((edit) => !isPinned(edit)) : given.edits;
  const layout = layOut(transcript, { compaction: given.compaction, edits, reminders }, removed);
  const handed = handover && frameHandover(handover, limits.room / 2, tools);
  const text = [handed, writePins(pinned, layout, limits.room / 2, transcript)].filter(Boolean).join("\n\n");
  return text ? layOut(transcript, { ...layout, pinned: text }, removed) : layout;
}
