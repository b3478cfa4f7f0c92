import { readRequest } from "../formats/index.ts";
import { chooseMode, sendsAsItCame } from "../policy/mode.ts";
import type { AddedTools } from "../policy/record.ts";
import { assessRequest, type RequestState } from "../policy/request-state.ts";
import type { StoredState } from "../store/store.ts";
import { PLAIN_TOOLS, recallToolsAmong } from "../transcript/pointer.ts";
import { nameSession, type Transcript } from "../transcript/transcript.ts";
import { isUnavailable, LeantailError } from "../util/errors.ts";
import { asObject, type JsonObject } from "../util/json.ts";
import { addRecallTools, chooseAddedTools } from "./add-tools.ts";
import { identifyPoint } from "./client-compaction.ts";
import type { Engine, EngineCall, RequestKind } from "./engine.ts";
import { explainBadJson } from "./faults.ts";
import { type Followed, followRewrites, type Graft } from "./follow-rewrites.ts";
import { type History, lookUpWithRounds, withRunningRounds } from "./hidden-rounds.ts";

/** A request with what the store holds of it. The later stages work from this alone. */
export interface Reading {
  call: EngineCall;
  kind: RequestKind;
  /** The request as the model would see it with no cut: the client's, with any hidden rounds and added tools. */
  request: JsonObject;
  addedTools?: AddedTools;
  session: Followed["session"];
  graft?: Graft;
  state: RequestState;
  stored: StoredState;
  /** Set where the store could not be read. `stored` is then empty. */
  lookUpFault?: { error: unknown };
  /** When a message that the store has not seen was written, by its index. */
  writtenAt(index: number): number;
}

/** The first half of the read stage: the request as the client sent it. */
export function readTranscript(engine: Engine, call: EngineCall): Transcript {
  const { format, request, now, sessionId, relayed, recallsTextOnly } = call;
  if (now !== undefined && (typeof now !== "number" || Number.isNaN(new Date(now).getTime())))
    throw new LeantailError("invalid_input", "now must be a time in milliseconds");
  if (sessionId != null && typeof sessionId !== "string")
    throw new LeantailError("invalid_input", "sessionId must be a string");
  const conversation = relayed?.conversation ?? explainBadJson(() => readRequest(format, request));
  for (const why of [conversation.noEviction, conversation.noCompaction]) {
    if (why) engine.warn(`left to the provider: ${why}`);
  }
  return engine.reader.buildTranscript(
    format,
    recallsTextOnly ? { ...conversation, recallMedia: undefined } : conversation,
  );
}

/** The second half: finds the request's last cut in the store. */
export async function lookUp(engine: Engine, call: EngineCall, sent: Transcript): Promise<Reading> {
  const { config } = engine;
  const { format, wayIn, relayed, now = Date.now() } = call;
  const given: History = { format, request: asObject(call.request), transcript: sent };
  const found = await findStoredState(engine, call, given).catch((error: unknown) => ({
    history: withRunningRounds(engine, given, relayed?.rounds),
    session: nameSession(sent, call.sessionId),
    stored: { held: 0, rounds: [] } as StoredState,
    graft: undefined,
    lookUpFault: { error },
  }));
  const { history, stored, graft } = found;
  const session: Followed["session"] = found.session;
  const lookUpFault = "lookUpFault" in found ? found.lookUpFault : undefined;
  // Unrelated conversations often open alike, so one with no reply yet is not bound by what its like was sent with.
  const before = history.transcript.newestTurn ? stored.ancestor?.record : undefined;
  // Two cases are cut even in watch or bypass mode: a repair while the store is lost, as the session may have had cuts,
  // and the library's `compress`.
  const mustEdit = (lookUpFault && relayed?.correction) || (call.kind === "compress" && !relayed);
  const wanted = chooseMode(config, stored.controls, before);
  const mode = mustEdit && sendsAsItCame(wanted) ? "cut" : wanted;
  // With the store lost, a conversation cannot be told to have had the tools, and a recall would find nothing.
  const mayAddTools = relayed && !lookUpFault && !sendsAsItCame(mode);
  const addedTools =
    relayed?.rounds?.addedTools ??
    (mayAddTools
      ? chooseAddedTools({
          history,
          record: before,
          config,
          overMcp: relayed.toolsOverMcp,
          isClaudeLogin: relayed.isClaudeLogin,
          warn: engine.warn,
        })
      : undefined);
  const { request, transcript } = addRecallTools(history, addedTools, relayed?.rounds);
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
    session,
    graft,
    state: assessRequest({
      transcript,
      config,
      tools,
      addedTools,
      correction: relayed?.correction,
      now,
      ...stored,
      mode,
      graft,
      adoptedName: session.adopted ? session.name : undefined,
      compactsAt: stored.learntPoint ?? identifyPoint(call, conversation.model)?.expected,
    }),
    stored,
    lookUpFault,
    writtenAt: (index) => call.times?.[conversation.messages[index]?.position ?? 0] || now,
  };
}

async function findStoredState(
  engine: Engine,
  call: EngineCall,
  given: History,
): Promise<Followed & { history: History }> {
  const find = ({ transcript }: History, parents?: string[]) =>
    engine.store.findStoredState({
      sessionId: nameSession(transcript, call.sessionId).name,
      nodes: transcript.messages.map(({ node }) => node),
      parents,
      point: identifyPoint(call, transcript.conversation.model),
    });
  const { history, stored } = call.relayed
    ? await lookUpWithRounds(engine, { sent: given, running: call.relayed.rounds, find })
    : { history: given, stored: await find(given) };
  const { transcript } = history;
  const followed = await followRewrites(engine.store, { transcript, label: call.sessionId, stored }).catch(
    (error: unknown) => {
      // With the store out of reach, a request goes on with whatever cut this process remembers for it.
      if (!isUnavailable(error)) throw error;
      return { session: nameSession(transcript, call.sessionId), stored };
    },
  );
  return { history, ...followed };
}
