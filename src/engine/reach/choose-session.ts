import type { Controls } from "../../core/policy/mode.ts";
import { originalsIn } from "../../core/transcript/transcript.ts";
import type { Trail } from "../../store/rows.ts";
import type { KnownSession } from "../../store/store.ts";
import type { Caller } from "./caller.ts";
import { comparePaths, type Fit } from "./compare-paths.ts";
import { type Evidence, findOwnText, findProof, type Proof, showsHistory } from "./evidence.ts";
import { isExact, mayIgnoreClocks, type Path, passesThrough, repeatsExactly } from "./trail.ts";

// Which stored session a request may join. In doubt it joins none: that costs a cache miss, and the opposite a leak.

/** A client that has changed this many messages on each of this many calls in a row is taken to do so as a habit. */
const DRIFT = { messages: 2, calls: 2 };

export interface Candidate {
  session: KnownSession & { trail: Trail };
  fit: Fit;
  proof?: Proof;
  /** A text of the request that only this session holds. */
  own?: string;
  /** It was last sent with the same system prompt and credential. */
  isAlike: boolean;
}

/**
 * - `proven`: the request is this session's.
 * - `takes`: it may be a stranger's, but the session holds nothing that it did not send. It takes the session under a new
 *   id, so that whoever has the old one is not shown what comes next.
 * - `shares`: the same, for a request that only repeats the last. Both senders hold the id until one goes on.
 */
export type Claim = "proven" | "takes" | "shares";

export function weighCandidate(evidence: Evidence, caller: Caller, session: Candidate["session"]): Candidate {
  const { path } = evidence;
  const fit = comparePaths(path, session.trail);
  // Two people who get the same stock reply both send it next, so of the newest turn only an id counts.
  const upTo = fit.step === "same" ? (path.transcript.turnStarts.at(-1) ?? 0) : fit.firstNew;
  const byId = findProof(evidence, session, { upTo: fit.firstNew }) === "id";
  return {
    session,
    fit,
    proof: byId ? "id" : findProof(evidence, session, { upTo }),
    own: findOwnText(evidence, session),
    isAlike: session.trail.system === path.system && (session.credential ?? caller.credential) === caller.credential,
  };
}

const wereAllAskedInChat = ({ pins, mode, modeAsked }: Controls = { pins: [] }) =>
  pins.every(({ asked }) => asked?.inChat) && (!mode || modeAsked?.inChat !== undefined);

/** Whether the request has itself sent all that the session could show it. */
const holdsNothingElse = ({ session: { trail, controls }, fit }: Candidate) =>
  fit.repeats && !trail.holdsMore && wereAllAskedInChat(controls);

/** A summary could quote a stranger's date too, so a session with replies is taken only by the very same history. */
function mayTake(path: Path, candidate: Candidate): boolean {
  const { trail } = candidate.session;
  const isOpening = !path.messages[trail.length - 1]?.turn && mayIgnoreClocks(path, trail);
  return holdsNothingElse(candidate) && (isOpening || isExact(path, trail));
}

export const isDrifting = ({ fit }: Candidate): boolean => fit.step === "goes on" && fit.changed <= DRIFT.messages;

/** Whether a request repeats a session's history up to one of its replies, and not its opening alone. */
export const sharesReply = ({ messages }: Path, { fit }: Candidate): boolean => Boolean(messages[fit.prefix - 1]?.turn);

function weighClaim({ path }: Evidence, candidate: Candidate, isCompress: boolean): Claim | undefined {
  const { session, fit, proof, own, isAlike } = candidate;
  const { trail } = session;
  if (fit.step === "parts") return undefined;
  if (fit.changed) {
    // An agent that compacts by itself puts its summary before the turns that it keeps.
    const hasCompacted = proof === "id" && fit.changedOpening && fit.step === "goes on" && fit.shift < 0;
    const isHabit = proof && isDrifting(candidate) && (trail.drifts ?? 0) >= DRIFT.calls;
    return hasCompacted || isHabit ? "proven" : undefined;
  }
  // Other results for the same calls are another branch.
  if (fit.step === "same" && !fit.covers) return undefined;
  if (proof) return "proven";
  if (!isAlike) return undefined;
  const isAlone = own && !trail.shared && mayIgnoreClocks(path, trail);
  if (fit.step === "goes on") {
    if (isAlone && (passesThrough(path, trail) || holdsNothingElse(candidate))) return "proven";
    return mayTake(path, candidate) ? "takes" : undefined;
  }
  if (!isExact(path, trail)) return undefined;
  // An app sends a request again to compress it, or after it has.
  if (isAlone && (isCompress || trail.unsent)) return "proven";
  return holdsNothingElse(candidate) ? "shares" : undefined;
}

/** The session that a request with no label joins. */
export function chooseByPath(
  evidence: Evidence,
  candidates: Candidate[],
  { isCompress }: { isCompress: boolean },
): (Candidate & { claim: Claim }) | undefined {
  const { path } = evidence;
  const claims = candidates.flatMap((candidate) => {
    const claim = weighClaim(evidence, candidate, isCompress);
    if (!claim) return [];
    const { fit, session } = candidate;
    // Without proof, to be one turn further than a session is likelier than to repeat it.
    const distance = claim === "shares" ? 1.5 : fit.newTurns;
    const rank = [Number(claim !== "proven"), fit.changed, distance, Number(!repeatsExactly(path, session.trail))];
    return [{ ...candidate, claim, rank }];
  });
  const compare = (a: { rank: number[] }, b: { rank: number[] }) =>
    a.rank.map((one, index) => one - (b.rank[index] ?? 0)).find(Boolean) ?? 0;
  const [best, next] = claims.sort(compare);
  if (best?.claim !== "proven" || !next || compare(best, next)) return best;
  // Two sessions fit equally well.
  return mayTake(path, best) && best.isAlike && best.fit.step === "goes on" ? { ...best, claim: "takes" } : undefined;
}

/** The session that a new one has branched from. Its hidden rounds and its controls follow the path that they share. */
export function chooseOrigin(evidence: Evidence, candidates: Candidate[]): Candidate | undefined {
  return candidates
    .filter(({ session, fit, isAlike }) => isAlike && findProof(evidence, session, { upTo: fit.prefix, withKin: true }))
    .sort((a, b) => b.fit.prefix - a.fit.prefix)[0];
}

/**
 * The controls of another session that hold for a new one. Those asked for in the chat follow any request that has the
 * words which asked, and all that they pin. Any other follows only if it `isInherited`.
 */
export function followControls(
  { messages }: Path,
  { session }: Candidate,
  isInherited: (asked: NonNullable<Controls["modeAsked"]>) => boolean,
): Controls | undefined {
  const sent = new Set(originalsIn(messages).map(({ hash }) => hash));
  const { mode, modeAsked, pins = [], handover } = session.controls ?? {};
  const follows = (asked: Controls["modeAsked"], isSent = true) => {
    if (asked && isInherited(asked)) return true;
    return asked?.inChat && sent.has(asked.inChat) && isSent;
  };
  const followed = {
    ...(follows(modeAsked) && { mode, modeAsked }),
    ...(handover && isInherited({ messages: 0 }) && { handover }),
    pins: pins.filter(({ asked, hashes }) =>
      follows(asked, hashes.length > 0 && hashes.every((hash) => sent.has(hash))),
    ),
  };
  return followed.mode || followed.handover || followed.pins.length ? followed : undefined;
}

/** Whether a label opens its session to a caller with another credential than the last. */
export function claimByLabel(evidence: Evidence, session: KnownSession, candidate?: Candidate): Claim | undefined {
  if (showsHistory(evidence, session)) return "proven";
  return candidate && mayTake(evidence.path, candidate) ? "takes" : undefined;
}
