import { usualId } from "../../store/session-id.ts";
import type { FoundOriginal, KnownSession, Store } from "../../store/store.ts";
import { findHanded } from "./find-handed.ts";
import { withdrawForeignRounds } from "./older-sessions.ts";

/** The stored text that a reader may be shown. Every search and recall takes one. */
export interface Reach {
  /** Unset for all of the tenant's. */
  sessionIds?: string[];
  /** The session whose model asks. */
  asker?: KnownSession;
  /** Those of them in which an agent speaks in the place of the user. */
  subAgentIds?: string[];
  /** Those of them that were handed over. */
  handedIds?: string[];
  /** Whether a text of one of those sessions may be shown. */
  admits(original: Pick<FoundOriginal, "sessionId" | "hash" | "kind" | "standing" | "at">): boolean;
}

/** For a person at the command line or the dashboard, and for the app's own calls. Never for a model of a chat. */
export const ownersReach = (sessionIds?: string | string[]): Reach => ({
  sessionIds: sessionIds == null ? undefined : [sessionIds].flat(),
  admits: () => true,
});

/** For a model that the owner has wired to these sessions, or to all. */
export const wiredReach = (sessionIds?: string | string[]): Reach => ({
  ...ownersReach(sessionIds),
  admits: ({ standing }) => standing !== "foreign",
});

/**
 * For the model of these sessions: each one's conversation, with its sub-agents and the agent that started it, and the
 * sessions that were handed to it.
 */
export async function modelsReach(store: Store, sessionIds: string[]): Promise<Reach> {
  const own = sessionIds.length ? await store.readFamily(sessionIds) : [];
  const handed = await findHanded(store, own);
  const family = [...own, ...Array.from(handed.values(), ({ session }) => session)];
  // An older session with no label may hold two people's chats, until a request has shown that it does not.
  const sessions = new Map(family.filter((one) => one.trail || one.label !== undefined).map((one) => [one.id, one]));
  for (const { id, trail } of sessions.values()) if (!trail) await withdrawForeignRounds(store, id);
  return {
    sessionIds: [...sessions.keys()],
    asker: family.find(({ id }) => id === sessionIds[0]),
    handedIds: [...handed.keys()],
    subAgentIds: family.flatMap(({ id, isSubAgent }) => (isSubAgent ? id : [])),
    admits({ sessionId, hash, kind, standing, at }) {
      const [session, link] = [sessions.get(sessionId), handed.get(sessionId)];
      if (!session || standing === "foreign") return false;
      // Another agent's system prompt would mislead this one.
      if (link && (at >= link.until || kind === "system")) return false;
      if (session.label !== undefined) return true;
      // Without a label, what the request does not hold itself may be a stranger's.
      const isPrompt = kind === "system" && !session.trail?.prompts.includes(hash);
      return standing !== "undone" && !isPrompt;
    },
  };
}

/** The sessions of this user that an app means by a label or an id. The likeliest is first. */
export async function findNamed(
  store: Store,
  { user, name }: { user?: string; name: string },
): Promise<KnownSession[]> {
  const isUsual = ({ id }: KnownSession) => Number(id === usualId({ user, label: name }));
  const found = await store.findNamed({ user, name });
  return found.filter((session) => session.user === user).sort((a, b) => isUsual(b) - isUsual(a));
}

/** For the model of the sessions that an app names. */
export async function namedReach(store: Store, { user, names }: { user?: string; names: string[] }): Promise<Reach> {
  const found = await Promise.all(names.map((name) => findNamed(store, { user, name })));
  return modelsReach(
    store,
    found.flatMap(([session]) => session?.id ?? []),
  );
}
