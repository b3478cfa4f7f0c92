import { expectCompactionAt } from "../../base/config/compaction-points.ts";
import type { Config } from "../../base/config/schema.ts";
import { groupBy, sum } from "../../base/lists.ts";
import { calibrate } from "../../core/policy/calibration.ts";
import { splitAtFront } from "../../core/policy/front.ts";
import {
  type Layout,
  originalsShown,
  tokensCarried,
  tokensInOpening,
  tokensSavedBy,
} from "../../core/policy/layout.ts";
import type { Decision } from "../../core/policy/make-cut.ts";
import { type PromptBlock, planMarks } from "../../core/policy/plan-marks.ts";
import type { Ancestor } from "../../core/policy/record.ts";
import { tokensInReminders } from "../../core/policy/reminders.ts";
import { assessRequest, type RequestState } from "../../core/policy/request-state.ts";
import { RECALL_TOOLS_TOKENS } from "../../core/policy/view-figures.ts";
import { PLAIN_TOOLS, recallToolsAmong } from "../../core/transcript/pointer.ts";
import { completeTranscript, type Transcript } from "../../core/transcript/transcript.ts";
import { decide, planCut } from "../../engine/decide.ts";
import { ANTHROPIC_LIMITS } from "../../formats/shared/place-marks.ts";
import { toShown } from "./facts.ts";
import { listOpening, type OpeningPrefix } from "./meter.ts";
import type { Player, Prompt } from "./players.ts";
import type { PreparedCall, PreparedRecording } from "./prepare-recording.ts";

/** What the policy made of one call. */
export interface Step {
  state: RequestState;
  decision: Decision;
  prompt: Prompt;
}

/**
 * Gives the function that makes players of the engine's decisions, without its commits, and on a history that is read once
 * and not for each call. Players that take each call together share its transcript, and those that inherit the same
 * record share its decision.
 */
export function policyPlayers(
  recording: PreparedRecording,
  config: Config,
  remind: (state: RequestState, decision: Decision) => Promise<Decision>,
): (onStep: (step: Step) => void) => Player {
  const tools = recallToolsAmong(recording.transcript.conversation.toolNames) ?? PLAIN_TOOLS;
  const times = recording.transcript.messages.map(({ source }) => recording.times[source.position]);
  let current: { call: PreparedCall; transcript: Transcript; steps: Map<string, Step> } | undefined;

  async function takeStep(call: PreparedCall, ancestor: Ancestor | undefined): Promise<Step> {
    if (current?.call !== call)
      current = { call, transcript: transcriptAt(recording.transcript, call), steps: new Map() };
    const { transcript, steps } = current;
    const key = JSON.stringify(ancestor?.record ?? {});
    const known = steps.get(key);
    if (known) return known;
    const compactsAt = expectCompactionAt(transcript.conversation.model, recording.client ?? {});
    const state = assessRequest({ transcript, config, tools, ancestor, compactsAt, now: call.at });
    const plan = planCut(state);
    const firstSeen = plan.reason ? times.slice(0, call.messages).map((time) => time || call.at) : [];
    const decision = await remind(state, decide(plan, firstSeen));
    const prompt = toPrompt(transcript, decision.layout, recording.scale);
    prompt.opening = markOpening(state, decision, recording.scale);
    const step = { state, decision, prompt };
    steps.set(key, step);
    return step;
  }

  return (onStep) => {
    let ancestor: Ancestor | undefined;
    let estimated = 0;
    return {
      toolTokens: RECALL_TOOLS_TOKENS,
      async send(call) {
        const step = await takeStep(call, ancestor);
        const { layout, record, made, reminded } = step.decision;
        onStep(step);
        ancestor = {
          index: call.messages - 1,
          record: { ...record },
          cut: reminded ?? made?.cut ?? step.state.cut,
          contested: false,
        };
        estimated = layout.tokens;
        return step.prompt;
      },
      async observe({ promptTokens }) {
        const calibration = calibrate({ estimated, reported: promptTokens });
        if (ancestor) Object.assign(ancestor.record, { calibration, observed: { cached: true } });
      },
      notePing(at) {
        if (ancestor) ancestor.record.pingedAt = at;
      },
    };
  };
}

/** The history as one call carried it. It shares its messages with the whole. */
function transcriptAt(whole: Transcript, { messages: count, model }: PreparedCall): Transcript {
  const messages = whole.messages.slice(0, count);
  const turnStarts = whole.turnStarts.filter((start, turn) => !turn || start < count);
  const calls = whole.calls
    .slice(0, whole.calls.findLastIndex(({ message }) => message.index < count) + 1)
    .map((call) =>
      (call.results.at(-1)?.message.index ?? 0) < count
        ? call
        : { ...call, results: call.results.filter(({ message }) => message.index < count) },
    );
  const { conversation: all, preamble } = whole;
  // A log leaves out the cache marks that its agent sent.
  const conversation = { ...all, marks: undefined, model: model || all.model, messages: all.messages.slice(0, count) };
  return completeTranscript({ conversation, messages, calls, turnStarts, preamble });
}

/** The marks that a view opens with, where the client has one on its system prompt and one at its end. */
function markOpening(state: RequestState, decision: Decision, scale: number): OpeningPrefix[] {
  const { compaction } = decision.layout;
  const texts = compaction ? splitAtFront(compaction.summary, compaction) : [];
  const blocks: PromptBlock[] = [
    { role: "fixed", takesMark: true, mark: "usual" },
    ...texts.map(() => ({ role: "user" as const, takesMark: true })),
    { role: "user", takesMark: true, mark: "usual" },
  ];
  const planned = planMarks(state, decision, { ...ANTHROPIC_LIMITS, blocks });
  const marks = blocks.map((block) => planned.find((mark) => mark.block === block)?.lifetime ?? block.mark);
  return listOpening(state.transcript, { blocks: texts, marks, scale });
}

function toPrompt({ preamble }: Transcript, layout: Layout, scale: number): Prompt {
  const { compaction, kept, edited, withoutThinking } = layout;
  const reminders = groupBy(layout.reminders, ({ message }) => message);
  const summary = compaction?.summary ?? "";
  let tokens = preamble.tokens + tokensInOpening({ compaction }) + tokensCarried(layout);
  // Edits only add up until the next compaction, so how much they have changed so far tells one prefix from another.
  let saved = summary.length + tokensCarried(layout);
  let reminded = 0;
  const ends = kept.map((message) => {
    const thinking = withoutThinking.has(message) ? 0 : message.thinkingTokens;
    const saving = sum(message.originals, (original) => {
      const edit = edited.get(original);
      return edit ? tokensSavedBy(original, edit) : 0;
    });
    const added = tokensInReminders(reminders.get(message.index));
    tokens += message.tokens + thinking - saving + added;
    saved += saving + Number(withoutThinking.has(message));
    reminded += added;
    return { key: `${message.index} ${compaction?.tailStart} ${saved} ${reminded}`, tokens: tokens * scale };
  });
  return {
    prefixes: [{ key: preamble.hash, tokens: preamble.tokens * scale }, ...ends],
    // Only a call that needed a fact asks for this.
    get shown() {
      const whole = toShown(originalsShown(layout).filter((original) => !edited.has(original)));
      return [{ text: summary }, ...[...edited.values(), ...layout.reminders].map(({ text }) => ({ text })), ...whole];
    },
  };
}
