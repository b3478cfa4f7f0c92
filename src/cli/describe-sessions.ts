import { utc } from "../base/figures.ts";
import { oneLine } from "../base/text.ts";
import type { ListedSession } from "../store/list-session.ts";
import { table } from "./output.ts";

/** A table of sessions. It has columns for the agent and the project only where some session names them. */
export function listSessions(sessions: ListedSession[]): string {
  const named = sessions.some(({ agent, folder }) => agent || folder);
  const rows = sessions.map(({ id, updatedAt, agent = "-", folder = "-", model, messages, title }) => [
    id,
    utc(updatedAt),
    ...(named ? [agent, folder] : []),
    model,
    String(messages),
    oneLine(title, 60),
  ]);
  const about = named ? ["agent", "project"] : [];
  return table([["session", "last used (UTC)", ...about, "model", "messages", "title"], ...rows], Infinity);
}
