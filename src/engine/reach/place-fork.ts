import { orIfUnavailable } from "../../base/errors.ts";
import { groupBy } from "../../base/lists.ts";
import type { Controls } from "../../core/policy/mode.ts";
import { shorten } from "../../core/transcript/sketch.ts";
import type { Store } from "../../store/store.ts";
import { OWNER } from "./caller.ts";
import { type Candidate, followControls, sharesReply, weighCandidate } from "./choose-session.ts";
import { type Evidence, findProof } from "./evidence.ts";
import { type Arrival, type Placement, placeAnew } from "./placement.ts";
import type { Path } from "./trail.ts";

const MOST_WEIGHED = 4;

/** The sessions that hold most of the request's texts, the one that it follows furthest first. */
async function findLikeliest(store: Store, { caller }: Arrival, evidence: Evidence): Promise<Candidate[]> {
  const holdings = [...groupBy([...evidence.holders.values()].flat(), ({ id }) => id)];
  const ids = holdings.sort(([, a], [, b]) => b.length - a.length).map(([id]) => id);
  const sessions = ids.length ? await store.readTrails(ids.slice(0, MOST_WEIGHED)).catch(orIfUnavailable([])) : [];
  return sessions
    .map((session) => weighCandidate(evidence, caller, session))
    .sort((a, b) => b.fit.prefix - a.fit.prefix || Number(b.fit.repeats) - Number(a.fit.repeats));
}

/** Whether a control was asked for in the chat before the fork parted from it. */
function wasAskedBefore({ messages }: Path, { session, fit }: Candidate, asked: NonNullable<Controls["modeAsked"]>) {
  const { inChat, after } = asked;
  // A hand-over comes before any message.
  if (!inChat) return asked.messages === 0;
  const askLater = (sketches: string[]) => sketches.slice(fit.prefix).some((one) => one.includes(shorten(inChat)));
  // A command is stored only with the next request, so the newest one is not yet on the trail.
  if (after === session.trail.tip) return fit.repeats && askLater(messages.map(({ sketch }) => sketch));
  return !askLater(session.trail.sketches.split(" "));
}

/**
 * A new session under a label. If its history is another's, it starts with that one's controls, as far as it has itself
 * sent what they hold. An agent's own compaction drops that, so an agent may show by proof that the history is its own.
 * An app may not, as it can hand a chat on to a stranger.
 */
export async function placeFork(
  store: Store,
  arrival: Arrival,
  { id, evidence }: { id: string; evidence: Evidence },
): Promise<Placement> {
  const { caller, path, isAgent } = arrival;
  const mayBeFork = path.transcript.newestTurn > 0 && caller.parent === undefined;
  const [origin] = mayBeFork ? await findLikeliest(store, arrival, evidence) : [];
  if (!origin) return placeAnew(arrival, id);
  const { session, fit } = origin;
  const isProven =
    isAgent &&
    [OWNER, session.credential].includes(caller.credential) &&
    findProof(evidence, session, { upTo: fit.prefix, withKin: true }) !== undefined;
  // With these, a fork of the fork can give its proof too.
  const { kin, live } = session.trail;
  const placed = placeAnew(arrival, id, isProven ? { kin, live } : undefined);
  const controls = followControls(path, origin, (asked) => isProven && wasAskedBefore(path, origin, asked));
  return {
    ...placed,
    origin: isProven || sharesReply(path, origin) ? session : undefined,
    step: { ...placed.step, controls },
  };
}
