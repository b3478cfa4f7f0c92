import { orIfUnavailable } from "../../base/errors.ts";
import type { Assignment } from "../../core/policy/mode.ts";
import { hashText } from "../../core/transcript/hash.ts";
import type { StoredState } from "../../store/store.ts";
import type { Engine, EngineCall } from "../engine.ts";
import type { History } from "../hidden-rounds.ts";
import type { Placement } from "../reach/placement.ts";

/** Any number from 0 up to 1 is as likely as any other, and a session always gets the same. */
const drawLot = (line: string) => Number.parseInt(hashText(`compare ${line}`).slice(0, 8), 16) / 2 ** 32;

/**
 * The group that a request's session is in, if it is in one. Only a conversation's first request draws a lot, and the
 * result is stored with the session, so no later setting moves it. Sub-agents and forks go where their origin went.
 */
export async function assignGroup(
  { store, config }: Engine,
  { caller, kind }: EngineCall,
  { placement, stored, history }: { placement: Placement; stored: StoredState; history: History },
): Promise<Assignment | undefined> {
  if (stored.session) return stored.session.compared;
  if (caller.parent !== undefined) {
    const named = await store.findNamed({ user: caller.user, name: caller.parent }).catch(orIfUnavailable([]));
    return named.find(({ user }) => user === caller.user)?.compared;
  }
  if (history.transcript.newestTurn) return placement.origin?.compared;
  const { compare: share, mode } = config;
  if (!share || mode !== "cut" || kind === "compress") return undefined;
  return { group: drawLot(placement.line) < share ? "watch" : "cut", share, unit: hashText(placement.line) };
}
