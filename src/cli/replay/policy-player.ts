import type { Config } from "../../base/config/schema.ts";
import { sum } from "../../base/lists.ts";
import { calibrate } from "../../core/policy/calibration.ts";
import { type Layout, originalsShown, tokensCarried, tokensSavedBy } from "../../core/policy/layout.ts";
import type { Decision } from "../../core/policy/make-cut.ts";
import type { Ancestor } from "../../core/policy/record.ts";
import { assessRequest, type RequestState } from "../../core/policy/request-state.ts";
import { RECALL_TOOLS_TOKENS } from "../../core/policy/view-figures.ts";
import { PLAIN_TOOLS, recallToolsAmong } from "../../core/transcript/pointer.ts";
import { estimateTokens } from "../../core/transcript/tokens.ts";
import type { Transcript } from "../../core/transcript/transcript.ts";
import { decide, planCut } from "../../engine/decide.ts";
import { toShown } from "./facts.ts";
import type { Player, Prompt } from "./players.ts";
import type { PreparedCall, PreparedRecording } from "./prepare-recording.ts";

/**
 * The engine's decisions, without its store, and on a history that is read once and not for each call. That makes it
 * several times as fast.
 */
export function policyPlayer(options: {
  recording: PreparedRecording;
  config: Config;
  onDecision(state: RequestState, decision: Decision): void;
}): Player {
  const { recording, config, onDecision } = options;
  const tools = recallToolsAmong(recording.transcript.conversation.toolNames) ?? PLAIN_TOOLS;
  let ancestor: Ancestor | undefined;
  let estimated = 0;
  return {
    toolTokens: RECALL_TOOLS_TOKENS,
    async send(call) {
      const transcript = transcriptAt(recording.transcript, call);
      const state = assessRequest({ transcript, config, tools, ancestor, now: call.at });
      const plan = planCut(state);
      const dated = plan.reason ? transcript.messages : [];
      const decision = decide(
        plan,
        dated.map(({ source }) => recording.times[source.position] || call.at),
      );
      const { layout, record, made } = decision;
      onDecision(state, decision);
      ancestor = { index: call.messages - 1, record, cut: made?.cut ?? state.cut, contested: false };
      estimated = layout.tokens;
      return toPrompt(transcript, layout, recording.scale);
    },
    async observe({ promptTokens }) {
      const calibration = calibrate({ estimated, reported: promptTokens });
      // A log leaves out the cache marks that its agent sent.
      if (ancestor) Object.assign(ancestor.record, { calibration, observed: { cached: true } });
    },
    notePing(at) {
      if (ancestor) ancestor.record.pingedAt = at;
    },
  };
}

/** The history as one call carried it. It shares its messages with the whole. */
function transcriptAt(whole: Transcript, { messages: count, model }: PreparedCall): Transcript {
  const messages = whole.messages.slice(0, count);
  const turnStarts = whole.turnStarts.filter((start, turn) => !turn || start < count);
  const calls = whole.calls
    .filter(({ message }) => message.index < count)
    .map((call) =>
      (call.results.at(-1)?.message.index ?? 0) < count
        ? call
        : { ...call, results: call.results.filter(({ message }) => message.index < count) },
    );
  const { conversation, preamble } = whole;
  return {
    conversation: {
      ...conversation,
      model: model || conversation.model,
      messages: conversation.messages.slice(0, count),
    },
    messages,
    calls,
    turnStarts,
    newestTurn: turnStarts.length - 1,
    preamble,
    notes: [],
    tokens: preamble.tokens + sum(messages, ({ tokens, thinkingTokens }) => tokens + thinkingTokens),
  };
}

function toPrompt({ preamble }: Transcript, layout: Layout, scale: number): Prompt {
  const { compaction, kept, edited, withoutThinking } = layout;
  const summary = compaction?.summary ?? "";
  let tokens = preamble.tokens + estimateTokens(summary) + tokensCarried(layout);
  // Edits only add up until the next compaction, so how much they have changed so far tells one prefix from another.
  let saved = summary.length + tokensCarried(layout);
  const ends = kept.map((message) => {
    const thinking = withoutThinking.has(message) ? 0 : message.thinkingTokens;
    const saving = sum(message.originals, (original) => {
      const edit = edited.get(original);
      return edit ? tokensSavedBy(original, edit) : 0;
    });
    tokens += message.tokens + thinking - saving;
    saved += saving + Number(withoutThinking.has(message));
    return { key: `${message.index} ${compaction?.tailStart} ${saved}`, tokens: tokens * scale };
  });
  const standIns = [summary, ...Array.from(edited.values(), ({ text }) => text)].map((text) => ({ text }));
  return {
    prefixes: [{ key: preamble.hash, tokens: preamble.tokens * scale }, ...ends],
    shown: [...standIns, ...toShown(originalsShown(layout).filter((original) => !edited.has(original)))],
  };
}
