import { LeantailError } from "../base/errors.ts";
import { asObject, type JsonObject } from "../base/json.ts";
import { type Assignment, chooseMode, sendsAsItCame } from "../core/policy/mode.ts";
import type { AddedTools } from "../core/policy/record.ts";
import { assessRequest, type RequestState } from "../core/policy/request-state.ts";
import { PLAIN_TOOLS, recallToolsAmong } from "../core/transcript/pointer.ts";
import type { Transcript } from "../core/transcript/transcript.ts";
import { readRequest } from "../formats/index.ts";
import type { StoredState } from "../store/store.ts";
import { addRecallTools, chooseAddedTools } from "./add-tools.ts";
import { identifyPoint } from "./client-compaction.ts";
import type { Engine, EngineCall, RequestKind } from "./engine.ts";
import { explainBadJson } from "./faults.ts";
import type { Graft } from "./follow-rewrites.ts";
import { type History, withRunningRounds } from "./hidden-rounds.ts";
import { locate, placeBlindly } from "./locate.ts";
import type { Placement } from "./reach/placement.ts";

/** A request with what the store holds of it. The later stages work from this alone. */
export interface Reading {
  call: EngineCall;
  kind: RequestKind;
  /** The request as the model would see it with no cut: the client's, with any hidden rounds and added tools. */
  request: JsonObject;
  addedTools?: AddedTools;
  placement: Placement;
  graft?: Graft;
  /** Set where its session drew a lot under the setting `compare`. */
  compared?: Assignment;
  state: RequestState;
  stored: StoredState;
  /** Set where the store could not be read. `stored` is then empty. */
  lookUpFault?: { error: unknown };
  /** When a message that the store has not seen was written, by its index. */
  writtenAt(index: number): number;
}

/** The first half of the read stage: the request as the client sent it. */
export function readTranscript(engine: Engine, call: EngineCall): Transcript {
  const { format, request, now, caller, recallsTextOnly } = call;
  if (now !== undefined && (typeof now !== "number" || Number.isNaN(new Date(now).getTime())))
    throw new LeantailError("invalid_input", "now must be a time in milliseconds");
  if (caller.label !== undefined && typeof caller.label !== "string")
    throw new LeantailError("invalid_input", "sessionId must be a string");
  const conversation = call.conversation ?? explainBadJson(() => readRequest(format, request, engine.conventions));
  for (const why of [conversation.noEviction, conversation.noCompaction]) {
    if (why) engine.warn(`left to the provider: ${why}`);
  }
  return engine.reader.buildTranscript(
    format,
    recallsTextOnly ? { ...conversation, recallMedia: undefined } : conversation,
  );
}

/** The second half: finds the request's session and its last cut in the store. */
export async function lookUp(engine: Engine, call: EngineCall, sent: Transcript): Promise<Reading> {
  const { config } = engine;
  const { format, wayIn, addsTools, rounds, correction, now = Date.now() } = call;
  const given: History = { format, request: asObject(call.request), transcript: sent };
  const found = await locate(engine, call, given).catch((error: unknown) => ({
    history: withRunningRounds(engine, given, rounds),
    placement: placeBlindly(engine, call, given),
    stored: { held: 0, rounds: [] } as StoredState,
    graft: undefined,
    compared: undefined,
    lookUpFault: { error },
  }));
  const { history, stored, graft, placement, compared } = found;
  const lookUpFault = "lookUpFault" in found ? found.lookUpFault : undefined;
  // Unrelated conversations often open alike, so one with no reply yet is not bound by what its like was sent with.
  const before = history.transcript.newestTurn ? stored.ancestor?.record : undefined;
  // Two cases are cut even in watch or bypass mode: a repair while the store is lost, as the session may have had cuts,
  // and a `compress`.
  const mustEdit = (lookUpFault && correction) || call.kind === "compress";
  // A watched session and a cut one may have opened alike, and what the other was sent with must not end the watch.
  const isOthers = compared?.group === "watch" && stored.session && before?.line !== placement.line;
  const wanted = chooseMode(config, { controls: stored.controls, compared }, isOthers ? undefined : before);
  const mode = mustEdit && sendsAsItCame(wanted) ? "cut" : wanted;
  // With the store lost, a conversation cannot be told to have had the tools, and a recall would find nothing.
  const mayAddTools = addsTools && !lookUpFault && !sendsAsItCame(mode);
  const addedTools =
    rounds?.addedTools ??
    (mayAddTools ? chooseAddedTools({ history, record: before, config, warn: engine.warn, ...addsTools }) : undefined);
  const { request, transcript } = addRecallTools(history, addedTools, rounds);
  const { conversation } = transcript;
  const wouldAddTools = mode === "watch" && conversation.toolNames.length > 0;
  const tools =
    recallToolsAmong(conversation.toolNames) ?? (wayIn === "library" || wouldAddTools ? PLAIN_TOOLS : undefined);
  const isNoTurn = !transcript.messages.length || conversation.asksCompaction || conversation.continues;
  return {
    call,
    kind: isNoTurn || mode === "bypass" ? "side" : call.kind,
    request,
    addedTools,
    placement,
    graft,
    compared,
    state: assessRequest({
      transcript,
      config,
      tools,
      addedTools,
      correction,
      isNearby: call.isNearby,
      now,
      ...stored,
      mode,
      graft,
      compactsAt: stored.learntPoint ?? identifyPoint(call, conversation.model)?.expected,
    }),
    stored,
    lookUpFault,
    writtenAt: (index) => call.times?.[conversation.messages[index]?.position ?? 0] || now,
  };
}
