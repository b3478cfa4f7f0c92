import { groupBy, sum } from "../../base/lists.ts";

interface Held {
  tenant: string;
  bytes: number;
}

/**
 * The most that one tenant may hold. The room is divided equally, and what a small tenant does not use is divided
 * among the larger ones.
 */
function fairShare(holdings: number[], room: number): number {
  let roomLeft = room;
  for (const [index, bytes] of holdings.toSorted((a, b) => a - b).entries()) {
    const share = roomLeft / (holdings.length - index);
    if (bytes > share) return share;
    roomLeft -= bytes;
  }
  return room;
}

/**
 * Picks the sessions to forget so that the rest fit in `room` bytes, in the order given. A tenant loses sessions only
 * while it is over its share, even if that leaves too much because another tenant's sessions are all in use.
 */
export function pickOverShare<Session extends Held>(options: {
  sessions: Session[];
  room: number;
  isIdle(session: Session): boolean;
}): Session[] {
  const { sessions, room, isIdle } = options;
  const byTenant = groupBy(sessions, ({ tenant }) => tenant);
  const held = new Map(Array.from(byTenant, ([tenant, own]) => [tenant, sum(own, ({ bytes }) => bytes)]));
  const share = fairShare([...held.values()], room);
  let excess = sum(sessions, ({ bytes }) => bytes) - room;
  const picked: Session[] = [];
  for (const session of sessions) {
    if (excess <= 0) break;
    const bytes = held.get(session.tenant) ?? 0;
    if (bytes <= share || !isIdle(session)) continue;
    picked.push(session);
    held.set(session.tenant, bytes - session.bytes);
    excess -= session.bytes;
  }
  return picked;
}
