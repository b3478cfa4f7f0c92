import type { SessionState } from "./rows.ts";

export type ListedSession = Omit<SessionState, "head" | "frame" | "controls">;

/** A session as people and apps are told of it. */
export function toListed(session: SessionState): ListedSession {
  const { id, title, format, model, messages, createdAt, updatedAt, agent, folder, label, user, parent } = session;
  return { id, title, format, model, messages, createdAt, updatedAt, agent, folder, label, user, parent };
}
