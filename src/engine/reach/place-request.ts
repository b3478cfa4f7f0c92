import { orIfUnavailable } from "../../base/errors.ts";
import type { Transcript } from "../../core/transcript/transcript.ts";
import { isIssuedId, newSessionId, spareId, usualId } from "../../store/session-id.ts";
import type { KnownSession, Store, StoredState } from "../../store/store.ts";
import { OWNER } from "./caller.ts";
import {
  type Candidate,
  chooseByPath,
  chooseOrigin,
  claimByLabel,
  followControls,
  isDrifting,
  sharesReply,
  weighCandidate,
} from "./choose-session.ts";
import { comparePaths } from "./compare-paths.ts";
import { type Evidence, hasSubstance, sampleTexts } from "./evidence.ts";
import { continuesUnclaimed, withdrawForeignRounds } from "./older-sessions.ts";
import { placeFork } from "./place-fork.ts";
import { type Arrival, type Placement, placeAnew, placeIn } from "./placement.ts";
import { addLiveReply, guessOwnText, mayIgnoreClocks, passesThrough, repeatsExactly } from "./trail.ts";

const MOST_HOLDERS_WEIGHED = 4;
const MOST_BEFORE = 10;
const MOST_TIPS = 1000;

/**
 * Works out which session a request belongs to. `found` is its look-up in the one that its label names, or that this
 * process last saw on its path. Nearly always that is the one, and the store is asked nothing more.
 */
export async function placeRequest(
  store: Store,
  arrival: Arrival,
  found?: { stored: StoredState; transcript: Transcript },
): Promise<Placement> {
  const { label, user, credential } = arrival.caller;
  const expected = found?.stored.session;
  const ofUser = expected?.user === user ? expected : undefined;
  if (label === undefined) return placeByPath(store, arrival, ofUser);
  if (isIssuedId(label)) {
    const isSoleHolder = credential === OWNER && ofUser?.trail && !ofUser.trail.shared && !ofUser.isLost;
    const unlabelled = { ...arrival, caller: { ...arrival.caller, label: undefined } };
    return isSoleHolder && ofUser.label === undefined
      ? join(store, unlabelled, ofUser)
      : placeByPath(store, unlabelled);
  }
  const opens =
    [OWNER, ofUser?.credential].includes(credential) || (found && continuesUnclaimed(found.stored, found.transcript));
  if (ofUser?.label === label && opens) return join(store, arrival, ofUser);
  const id = usualId({ user, label });
  return placeByLabel(store, arrival, expected ? spareId(id) : id);
}

/** Places a request in a session that is known to be its own. */
async function join(store: Store, arrival: Arrival, session: KnownSession): Promise<Placement> {
  const { trail } = session;
  if (!trail) await withdrawForeignRounds(store, session.id);
  if (!trail || repeatsExactly(arrival.path, trail) || session.isLost) return placeIn(arrival, session);
  const [whole] = await store.readTrails([session.id]).catch(orIfUnavailable([]));
  return placeIn(arrival, session, { fit: whole && comparePaths(arrival.path, whole.trail) });
}

async function gather(store: Store, { caller, path }: Arrival) {
  const sample = sampleTexts(path);
  const { sessions, holders } = await store.findSessions({
    ...caller,
    hashes: sample.map(({ hash }) => hash),
    at: { system: path.system, tips: path.messages.slice(-MOST_TIPS).map(({ tip }) => tip) },
  });
  const evidence: Evidence = { path, sample, holders };
  const newestFirst = sample.toSorted((a, b) => b.message.index - a.message.index);
  const holding = newestFirst.flatMap(({ hash }) => holders.get(hash) ?? []).filter(({ isLabelled }) => !isLabelled);
  const likeliest = caller.label ? [] : [...new Set(holding.map(({ id }) => id))].slice(0, MOST_HOLDERS_WEIGHED);
  const ids = [...new Set([...sessions.map(({ id }) => id), ...likeliest])];
  const withTrails = ids.length ? await store.readTrails(ids) : [];
  return { sessions, evidence, candidates: withTrails.map((session) => weighCandidate(evidence, caller, session)) };
}

/** A label alone opens no session to another credential, as any program could send it. */
async function placeByLabel(store: Store, arrival: Arrival, newId: string): Promise<Placement> {
  const { credential } = arrival.caller;
  const { sessions, evidence, candidates } = await gather(store, arrival);
  const same = sessions.find((session) => [OWNER, session.credential].includes(credential));
  if (same) return join(store, arrival, same);
  for (const session of sessions) {
    const candidate = candidates.find((one) => one.session.id === session.id);
    const claim = claimByLabel(evidence, session, candidate);
    if (!claim) continue;
    const placed = await join(store, arrival, session);
    return { ...placed, step: { ...placed.step, detaches: claim === "takes" } };
  }
  return placeFork(store, arrival, { id: newId, evidence });
}

async function placeByPath(store: Store, arrival: Arrival, expected?: KnownSession): Promise<Placement> {
  const { path, caller } = arrival;
  const trail =
    expected?.label === undefined && expected?.credential === caller.credential ? expected?.trail : undefined;
  const isOnPath = expected && trail?.system === path.system && passesThrough(path, trail);
  if (
    isOnPath &&
    path.messages.length > trail.length &&
    !trail.shared &&
    expected.hasOwnText &&
    mayIgnoreClocks(path, trail)
  )
    return join(store, arrival, expected);

  const { evidence, candidates = [] } = (await gather(store, arrival).catch(orIfUnavailable(undefined))) ?? {};
  const chosen = evidence && chooseByPath(evidence, candidates, arrival);
  if (chosen) {
    const { session, fit, claim, own = guessOwnText(path) } = chosen;
    const needsNewId = claim === "takes" || (session.trail.shared && fit.step === "goes on");
    const id = needsNewId ? newSessionId() : session.id;
    // Replies that two people may both have had prove nothing from now on.
    const doubt = claim === "shares" && { shared: true as const, live: [] };
    return placeIn(arrival, session, { fit: repeatsExactly(path, session.trail) ? undefined : fit, own, id, ...doubt });
  }
  const id = newSessionId();
  // The store has lost the session or is out of reach, but its cut and its rounds are still in memory.
  if (isOnPath && (expected.isLost || !evidence) && hasSubstance(path.messages.slice(0, trail.length)))
    return { ...placeAnew(arrival, id, { line: trail.line }), roundsOf: [expected.id] };
  return branchOff(arrival, id, candidates, evidence && chooseOrigin(evidence, candidates));
}

/** A new session, with what it can know from those that it is like. */
function branchOff(arrival: Arrival, id: string, candidates: Candidate[], origin?: Candidate): Placement {
  const { path } = arrival;
  const furthest = candidates.toSorted((a, b) => b.fit.firstNew - a.fit.firstNew || b.fit.prefix - a.fit.prefix);
  const followed = furthest.find(isDrifting);
  const { owner, live = [] } = (origin ?? followed)?.session.trail ?? {};
  const before = followed?.session.trail;
  const placed = placeAnew(arrival, id, {
    ...(owner && { owner }),
    kin: origin?.session.trail.kin ?? id,
    live: followed ? addLiveReply(path, live, followed.fit.firstNew) : live,
    drifts: followed?.fit.changed ? (before?.drifts ?? 0) + 1 : undefined,
    // So the proof can add up over several short turns, each of which alone was too little.
    after: before && [...(before.after ?? []), before.node].slice(-MOST_BEFORE),
  });
  const controls = [...(origin ? [origin] : []), ...furthest]
    .map((one) => followControls(path, one, ({ messages }) => one === origin && messages <= one.fit.prefix))
    .find(Boolean);
  return {
    ...placed,
    origin: (origin ?? followed ?? furthest.find((one) => sharesReply(path, one)))?.session,
    roundsOf: origin ? [id, origin.session.id] : [id],
    leavesControls: !controls && followed?.fit.repeats && followed.session.controls !== undefined,
    step: { ...placed.step, controls },
  };
}
