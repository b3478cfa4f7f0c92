import { type ModelProfile, modelProfile } from "../config/models.ts";
import type { Config } from "../config/schema.ts";
import { type KeptText, keepFramedText } from "../summary/kept-from-results.ts";
import type { RecallTools } from "../transcript/pointer.ts";
import { type Original, openingReply, type Transcript } from "../transcript/transcript.ts";
import { type WorkingSet, workingSet } from "../working-set/working-set.ts";
import { type Budgets, budgetsFor } from "./budgets.ts";
import type { Cut, Edits } from "./cut.ts";
import { type Layout, layOut } from "./layout.ts";
import { type Limits, limitsFor } from "./limits.ts";
import type { AddedTools, Ancestor, Correction, RequestRecord } from "./record.ts";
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
  /** What stays of each result that carries the user's words or a mode in a frame. */
  framedText(): Map<Original, KeptText>;
  ancestor?: Ancestor;
  /** The inherited cut, the view that it gives, and the record that goes with it if no new cut is made. */
  cut?: Cut;
  layout: Layout;
  record: RequestRecord;
  isRetry: boolean;
  userJustSpoke: boolean;
  /** The client changed an old message, so the provider has cached none of what follows. */
  rewritten: boolean;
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
  now: number;
}): RequestState {
  const { transcript, config, tools, addedTools, correction, ancestor, sessionHead, now } = options;
  const { conversation, messages, turnStarts } = transcript;
  const before = ancestor?.record;
  const model = modelProfile(conversation.model, config, conversation.cache);
  const sameModel = before?.model === conversation.model ? before : undefined;
  const bound = Boolean(before?.bound || correction?.bound || model.bindsThinking) && !conversation.keepsThinking;
  const current = describeSettings(options);
  const record: RequestRecord = {
    cut: before?.cut,
    at: now,
    rent: before?.rent ?? 0,
    calibration: correction?.calibration ?? sameModel?.calibration ?? 1,
    window: correction?.window ?? sameModel?.window,
    model: conversation.model,
    preamble: transcript.preamble.hash,
    // Changed settings are taken up by the decision, which may have to cut for them.
    ...(before && before.settings !== current.settings
      ? { settings: before.settings, customSettings: before.customSettings }
      : current),
    stuck: before?.stuck ?? false,
    bound,
    offer: addedTools,
    // To add the tools in mid-conversation, or take them away, is an edit of the prefix.
    staleThinking:
      addedTools?.prefix === before?.offer?.prefix
        ? inheritStaleThinking(transcript, ancestor, bound)
        : allThinking(transcript),
    signature: hashThinking(transcript, transcript.newestTurn),
  };
  const unseenTurns = turnStarts.filter((start) => start > (ancestor?.index ?? 0)).length;
  return {
    transcript,
    tools,
    model,
    ...applySettings({ transcript, config, record }),
    ancestor,
    cut: ancestor?.cut,
    layout: layOut(transcript, ancestor?.cut ?? { edits: [] }, removedThinking(transcript, record)),
    record,
    isRetry: ancestor?.index === messages.length - 1,
    userJustSpoke: !openingReply(conversation.messages),
    rewritten: unseenTurns > 1 && sessionHead !== undefined && !messages.some(({ node }) => node === sessionHead),
  };
}

/** The part of a request's state that follows from the `compression` and `eviction` settings. */
export function applySettings({
  transcript,
  config,
  record,
}: Pick<RequestState, "transcript" | "config" | "record">): Pick<
  RequestState,
  "config" | "budgets" | "limits" | "framedText" | "working"
> {
  const budgets = budgetsFor(record.model, config, record.window);
  const limits = limitsFor({ transcript, config, budgets, calibration: record.calibration });
  let framed: Map<Original, KeptText> | undefined;
  return {
    config,
    budgets,
    limits,
    framedText: () => (framed ??= keepFramedText(transcript, limits.room / 16)),
    working: workingSet(transcript, (tool) => toolPolicy(tool, config).keep_files_turns),
  };
}

/** The view that a new cut with these edits would give. */
export function layOutNewCut({ transcript, record }: RequestState, edits: Edits): Layout {
  return layOut(transcript, edits, record.bound ? allThinking(transcript) : removedThinking(transcript, record));
}
