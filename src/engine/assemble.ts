import { type PingPlan, planPings } from "../core/policy/keep-alive.ts";
import { type Decision, keepCut } from "../core/policy/make-cut.ts";
import { type Load, measureLoad } from "../core/policy/media-budget.ts";
import { sendsAsItCame } from "../core/policy/mode.ts";
import type { AddedTools } from "../core/policy/record.ts";
import { findSuspects, type Suspects } from "../core/policy/suspects.ts";
import { findProjectFolder } from "../core/transcript/project-folder.ts";
import { isLoneMessage } from "../core/transcript/speaker.ts";
import { lastLasting } from "../core/transcript/transcript.ts";
import { commit } from "./commit.ts";
import { decide, planCut } from "./decide.ts";
import type { Engine, EngineCall, View } from "./engine.ts";
import { readClock } from "./events/events.ts";
import { tellOfView, whoseRequest } from "./events/tell-of-view.ts";
import { readFirstSeen } from "./first-seen.ts";
import { lookUp, type Reading, readTranscript } from "./read.ts";
import { render } from "./render.ts";
import { settingsFor } from "./settings-for.ts";

export interface Assembled<Request> {
  view: View<Request>;
  /** The recall tools that the engine added, and the node under which the reply's hidden rounds are to be stored. */
  addedTools?: AddedTools;
  lastClientNode: string;
  /** The most that a recall tool's answer may take, on a small window. */
  answerTokens?: number;
  /** What the view weighs, in case the provider refuses it for that. */
  load: Load;
  suspects: Suspects;
  /** The pings that may follow the view, if its session goes idle. */
  pings?: PingPlan;
  /** The mode is one in which the request goes out unchanged. */
  asItCame: boolean;
  /** What the session's caller calls it. */
  label?: string;
  /** A hash of the speaker whose commands count, where the session's first request showed one. */
  owner?: string;
  /** Whether the store knew the session before this request. */
  isStored: boolean;
  /** This is a lone first message under the label of a session that has gone further, as a sub-agent's prompt can be. */
  opensAnotherConversation: boolean;
}

/** Fetches what a new cut needs, if one is due: the times of the messages, and a narrative. */
async function gatherAndDecide({ store, config, narrator, emit }: Engine, reading: Reading): Promise<Decision> {
  const { call, kind, state, stored, lookUpFault, writtenAt } = reading;
  const { transcript } = state;
  if (kind === "side" || lookUpFault) return keepCut(state);
  const compress = kind === "compress" ? { focus: call.focus } : stored.compress;
  const plan = planCut(state, { compress, correction: call.correction });
  if (!plan.reason) return decide(plan, []);
  const times = (await readFirstSeen(store, transcript)).map((seen, index) => seen ?? writtenAt(index));
  const plain = decide(plan, times);
  const tailStart = plain.made?.kind === "compact" && plain.layout.compaction?.tailStart;
  // A summary model costs money, which a cut that is only imagined is not worth. A guess must also give the same view twice.
  if (!tailStart || state.mode === "watch" || call.guess) return plain;
  const onFailure = () =>
    emit?.({ type: "fallback", ...whoseRequest(reading), to: "no_narrative", cause: "summary_model" });
  const narrative = await narrator.narrate({
    transcript,
    tailStart,
    focus: plan.focus,
    config,
    signal: call.signal,
    onFailure,
  });
  return narrative ? decide(plan, times, narrative) : plain;
}

/** The way of a request: read it, decide on its cut, commit that to the store, and render the view. */
export async function assemble<Request>(given: Engine, call: EngineCall<Request>): Promise<Assembled<Request>> {
  const { waitsSince = readClock() } = call;
  const transcript = readTranscript(given, call);
  const engine = { ...given, config: settingsFor(given.config, call, () => transcript) };
  const folder = findProjectFolder(transcript, call.client);
  const lastClientNode = transcript.messages[lastLasting(transcript.messages)]?.node ?? "";

  async function runStages(): Promise<Assembled<Request>> {
    // It goes round again only where the store changed meanwhile, as when a parallel request committed first.
    for (let tries = 1; ; tries++) {
      const reading = await lookUp(engine, call, transcript);
      const deciding = gatherAndDecide(engine, reading);
      const sendable = await commit(engine, reading, deciding, tries);
      if (!sendable) continue;
      const { addedTools, state, stored, placement } = reading;
      const view = { ...render<Request>(reading, sendable), ...(folder && { folder }) };
      tellOfView(engine, reading, { decision: sendable, view, ms: readClock() - waitsSince });
      return {
        view,
        addedTools,
        lastClientNode,
        answerTokens: state.limits.answer,
        load: measureLoad(sendable.layout),
        suspects: findSuspects(sendable, state.ancestor),
        pings:
          state.mode === "cut" && !transcript.conversation.held
            ? planPings(state.model, engine.config.cache.keep_alive_minutes)
            : undefined,
        asItCame: sendsAsItCame(state.mode),
        label: placement.label,
        owner: placement.step.trail?.owner,
        isStored: stored.sessionHead !== undefined && placement.id === placement.storedId,
        opensAnotherConversation:
          isLoneMessage(transcript) && ![undefined, transcript.messages.at(-1)?.node].includes(stored.sessionHead),
      };
    }
  }
  return call.kind === "side"
    ? runStages()
    : engine.narrator.oneAtATime({ transcript, config: engine.config }, runStages);
}
