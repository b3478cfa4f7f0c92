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
import { type Ancestor, type Lesson, type Offer, type RequestRecord, settingsFingerprint } from "./record.ts";
import { allThinking, inheritStaleThinking, removedThinking, signatureOf } from "./thinking.ts";
import { toolPolicy } from "./tool-policy.ts";

/** All that the policy knows about one request. */
export interface Situation {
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

export function assess(options: {
  transcript: Transcript;
  config: Config;
  tools?: RecallTools;
  offer?: Offer;
  lesson?: Lesson;
  ancestor?: Ancestor;
  /** The last node of the session's latest request. */
  sessionHead?: string;
  now: number;
}): Situation {
  const { transcript, config, tools, offer, lesson, ancestor, sessionHead, now } = options;
  const { conversation, messages, turnStarts } = transcript;
  const before = ancestor?.record;
  const model = modelProfile(conversation.model, config, conversation.cache);
  const sameModel = before?.model === conversation.model ? before : undefined;
  const bound = Boolean(before?.bound || lesson?.bound || model.bindsThinking) && !conversation.keepsThinking;
  const record: RequestRecord = {
    cut: before?.cut,
    at: now,
    rent: before?.rent ?? 0,
    calibration: lesson?.calibration ?? sameModel?.calibration ?? 1,
    window: lesson?.window ?? sameModel?.window,
    model: conversation.model,
    preamble: transcript.preamble.hash,
    settings: before?.settings ?? settingsFingerprint(options),
    stuck: before?.stuck ?? false,
    bound,
    offer,
    // To add the tools in mid-conversation, or take them away, is an edit of the prefix.
    staleThinking:
      offer?.prefix === before?.offer?.prefix
        ? inheritStaleThinking(transcript, ancestor, bound)
        : allThinking(transcript),
    signature: signatureOf(transcript, transcript.newestTurn),
  };
  const budgets = budgetsFor(conversation.model, config, record.window);
  const unseenTurns = turnStarts.filter((start) => start > (ancestor?.index ?? 0)).length;
  const limits = limitsFor({ transcript, config, budgets, calibration: record.calibration });
  let framed: Map<Original, KeptText> | undefined;
  return {
    transcript,
    config,
    tools,
    model,
    budgets,
    limits,
    framedText: () => (framed ??= keepFramedText(transcript, limits.room / 16)),
    working: workingSet(transcript, (tool) => toolPolicy(tool, config).keep_files_turns),
    ancestor,
    cut: ancestor?.cut,
    layout: layOut(transcript, ancestor?.cut ?? { edits: [] }, removedThinking(transcript, record)),
    record,
    isRetry: ancestor?.index === messages.length - 1,
    userJustSpoke: !openingReply(conversation.messages),
    rewritten: unseenTurns > 1 && sessionHead !== undefined && !messages.some(({ node }) => node === sessionHead),
  };
}

/** The view that a new cut with these edits would give. */
export function layOutNewCut({ transcript, record }: Situation, edits: Edits): Layout {
  return layOut(transcript, edits, record.bound ? allThinking(transcript) : removedThinking(transcript, record));
}
