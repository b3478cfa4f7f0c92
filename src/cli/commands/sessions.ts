import type { Command } from "commander";
import type { SessionState } from "../../store/rows.ts";
import { utc } from "../../util/figures.ts";
import { oneLine } from "../../util/text.ts";
import { jsonOption, type StoreOptions, storeOption, tenantOption } from "../options.ts";
import { print, printJson, table } from "../output.ts";
import { withStore } from "../with-engine.ts";

export function toListed({ id, title, format, model, messages, createdAt, updatedAt, agent, folder }: SessionState) {
  return { id, title, format, model, messages, createdAt, updatedAt, agent, folder };
}

/** A table of sessions. It has columns for the agent and the project only where some session names them. */
export function listSessions(sessions: ReturnType<typeof toListed>[]): string {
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

export function addSessions(program: Command): void {
  program
    .command("sessions")
    .description("list the stored sessions, the latest first")
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action(async ({ json, ...where }: StoreOptions & { json?: boolean }) => {
      const sessions = (await withStore(where, (store) => store.sessions())).map(toListed);
      if (json) return printJson(sessions);
      if (!sessions.length) return print('No sessions are stored yet. "leantail run claude" starts one.');
      print(listSessions(sessions));
    });
}
