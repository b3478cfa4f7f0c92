import { orIfUnavailable } from "../base/errors.ts";
import type { Assignment } from "../core/policy/mode.ts";
import { listNodes } from "../core/transcript/transcript.ts";
import type { HiddenRounds } from "../store/rows.ts";
import { isIssuedId, newSessionId, usualId } from "../store/session-id.ts";
import type { KnownSession, StoredState } from "../store/store.ts";
import { identifyPoint } from "./client-compaction.ts";
import { assignGroup } from "./compare/assign-group.ts";
import type { Engine, EngineCall } from "./engine.ts";
import { followRewrites, type Graft } from "./follow-rewrites.ts";
import { takeHandover } from "./handover/take-handover.ts";
import { type History, listParents, lookUpWithRounds } from "./hidden-rounds.ts";
import { OWNER } from "./reach/caller.ts";
import { withOwnCutOnly } from "./reach/inherit-cut.ts";
import { findOlderSession, keepOwnRounds } from "./reach/older-sessions.ts";
import { placeRequest } from "./reach/place-request.ts";
import { type Arrival, type Placement, placeAnew, placeIn } from "./reach/placement.ts";
import { readPath, repeatsExactly } from "./reach/trail.ts";

/** A request in its session: with that session's hidden rounds put back, and with the cut that it may inherit. */
export interface Located {
  placement: Placement;
  history: History;
  stored: StoredState;
  graft?: Graft;
  compared?: Assignment;
}

type Where = Pick<Placement, "storedId" | "roundsOf">;

const describeArrival = ({ caller, kind, client }: EngineCall, { transcript }: History): Arrival => ({
  caller,
  path: readPath(transcript),
  isCompress: kind === "compress",
  isAgent: client?.agent !== undefined,
});

/** The id that a request's session most likely has, as far as that can be told without the store. */
function expectSession({ store }: Engine, call: EngineCall, { path }: Arrival): string | undefined {
  const { user, label } = call.caller;
  if (call.placedIn) return call.placedIn;
  if (label === undefined) return store.recentSession(user, path.messages);
  return isIssuedId(label) ? label : usualId({ user, label });
}

export async function locate(engine: Engine, call: EngineCall, sent: History): Promise<Located> {
  const found = await locateOnce(engine, call, sent);
  const { placement, stored, history } = found;
  // Placing takes several reads. If this very request is stored by the last of them, it may have come after the first.
  const isStored = stored.ancestor?.index === history.transcript.messages.length - 1;
  return isStored && placement.step.follows === null ? locateOnce(engine, call, sent) : found;
}

/** The session that is expected is looked up with all that its request needs, so a call between cuts reads the store once. */
async function locateOnce(engine: Engine, call: EngineCall, sent: History): Promise<Located> {
  const { store } = engine;
  const arrival = describeArrival(call, sent);
  const expectedId = expectSession(engine, call, arrival);
  const expected = expectedId
    ? await lookIn(engine, call, sent, { storedId: expectedId, roundsOf: [expectedId] })
    : undefined;
  const placement = call.placedIn
    ? placeAgain(arrival, call.placedIn, expected?.stored.session, call.kind === "hidden")
    : await placeRequest(
        store,
        arrival,
        expected && { stored: expected.stored, transcript: expected.history.transcript },
      );

  // To place a request in a session of an older format may have withdrawn rounds that the first look-up put back.
  const isOlder = expected?.stored.session && !expected.stored.session.trail;
  const isExpected = !isOlder && placement.storedId === expectedId && placement.roundsOf.join() === expectedId;
  const isNewPath = placement.step.follows === null && placement.label === undefined && call.caller.user === undefined;
  const found =
    expected && isExpected
      ? { ...expected, placement }
      : await (isNewPath ? lookAmongOlder : lookAsPlaced)(engine, call, sent, placement);

  const { transcript } = found.history;
  const { stored, graft } = await followRewrites(store, { ...found, transcript, user: call.caller.user }).catch(
    orIfUnavailable({ stored: found.stored, graft: undefined }),
  );
  const controls = found.placement.step.controls ?? stored.controls;
  const own = withOwnCutOnly(stored, found.placement, transcript);
  const handed = await takeHandover(store, call, controls);
  // A session that was only watched could not be sent its hand-over, so this one draws no lot.
  if (!handed)
    return { ...found, graft, compared: await assignGroup(engine, call, found), stored: { ...own, controls } };
  const step = { ...found.placement.step, controls: handed };
  return { ...found, placement: { ...found.placement, step }, graft, stored: { ...own, controls: handed } };
}

/** A later round or try of a request belongs where its first did, and moves the session no further. */
function placeAgain(arrival: Arrival, id: string, session: KnownSession | undefined, isHidden: boolean): Placement {
  if (!session || session.isLost) return placeAnew(arrival, id);
  const { label, trail } = session;
  const isFirstSearch =
    isHidden && label === undefined && trail && !trail.searched && repeatsExactly(arrival.path, trail);
  return isFirstSearch ? placeIn(arrival, session, { searched: true }) : { ...placeIn(arrival, session), step: {} };
}

function lookIn(engine: Engine, call: EngineCall, sent: History, where: Where, inherited?: HiddenRounds[]) {
  const roundsOf = sent.transcript.conversation.held ? "any" : where.roundsOf;
  const find = ({ transcript }: History, parents?: string[]) =>
    engine.store.findStoredState({
      sessionId: where.storedId,
      user: call.caller.user,
      nodes: listNodes(transcript.messages),
      parents,
      roundsOf,
      point: identifyPoint(call, transcript.conversation.model),
    });
  return call.addsTools
    ? lookUpWithRounds(engine, { sent, running: call.rounds, roundsOf, inherited, find })
    : find(sent).then((stored) => ({ history: sent, stored }));
}

async function lookAsPlaced(engine: Engine, call: EngineCall, sent: History, placement: Placement): Promise<Located> {
  return { ...(await lookIn(engine, call, sent, placement)), placement };
}

/** An unlabelled conversation that began under an older format has no trail to be found by. */
async function lookAmongOlder(engine: Engine, call: EngineCall, sent: History, placement: Placement): Promise<Located> {
  const { store } = engine;
  const mayHaveRounds = call.addsTools && sent.transcript.newestTurn > 0;
  const older = mayHaveRounds ? await store.findOlderRounds(listParents(sent)).catch(orIfUnavailable([])) : [];
  const found = await lookIn(engine, call, sent, placement, keepOwnRounds(older, sent.transcript));
  const { ancestor } = found.stored;
  const { transcript } = found.history;
  const node = ancestor && !ancestor.record.line && transcript.messages[ancestor.index]?.node;
  const session = node && (await findOlderSession(store, { transcript, node }).catch(orIfUnavailable(undefined)));
  if (!session) return { ...found, placement };
  return lookAsPlaced(engine, call, sent, placeIn(describeArrival(call, sent), session, { holdsMore: undefined }));
}

/** Where the store cannot say which session a request belongs to. */
export function placeBlindly(engine: Engine, call: EngineCall, sent: History): Placement {
  const arrival = describeArrival(call, sent);
  const isSure = call.placedIn || (call.caller.label !== undefined && call.caller.credential === OWNER);
  return placeAnew(arrival, (isSure && expectSession(engine, call, arrival)) || newSessionId());
}
