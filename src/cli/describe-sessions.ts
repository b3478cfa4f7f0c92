import { utc } from "../base/figures.ts";
import { oneLine } from "../base/text.ts";
import type { ListedSession } from "../store/list-session.ts";
import { table } from "./output.ts";

/** A table of sessions. It has columns for the agent and the project only where some session names them. */
export function listSessions(sessions: ListedSession[], { withProject = true } = {}): string {
  const named = sessions.some(({ agent, folder }) => agent || folder);
  const about = named ? ["agent", ...(withProject ? ["project"] : [])] : [];
  const rows = sessions.map(({ id, updatedAt, agent = "-", folder = "-", model, messages, title }) => [
    id,
    utc(updatedAt),
    ...[agent, folder].slice(0, about.length),
    model,
    String(messages),
    oneLine(title, 60),
  ]);
  return table([["session", "last used (UTC)", ...about, "model", "messages", "title"], ...rows], Infinity);
}
