import type { Command } from "commander";
import { oneLine } from "../../util/text.ts";
import { jsonOption, storeOption } from "../options.ts";
import { print, printJson, table } from "../output.ts";
import { withStore } from "../with-engine.ts";

export function addSessions(program: Command): void {
  program
    .command("sessions")
    .description("list the stored sessions, the latest first")
    .addOption(storeOption())
    .addOption(jsonOption())
    .action(async ({ store, json }: { store?: string; json?: boolean }) => {
      const sessions = await withStore(store, (opened) => opened.sessions());
      if (json) return printJson(sessions);
      if (!sessions.length) return print('No sessions are stored yet. "leantail run claude" starts one.');
      const rows = sessions.map(({ id, updatedAt, model, messages, title }) => {
        const time = new Date(updatedAt).toISOString().slice(0, 16).replace("T", " ");
        return [id, time, model, String(messages), oneLine(title, 60)];
      });
      print(table([["session", "last used (UTC)", "model", "messages", "title"], ...rows], Infinity));
    });
}
