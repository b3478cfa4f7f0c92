import type { Command } from "commander";
import { utc } from "../../util/figures.ts";
import { oneLine } from "../../util/text.ts";
import { jsonOption, type StoreOptions, storeOption, tenantOption } from "../options.ts";
import { print, printJson, table } from "../output.ts";
import { withStore } from "../with-engine.ts";

export function addSessions(program: Command): void {
  program
    .command("sessions")
    .description("list the stored sessions, the latest first")
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action(async ({ json, ...where }: StoreOptions & { json?: boolean }) => {
      const sessions = (await withStore(where, (store) => store.sessions())).map(
        ({ id, title, format, model, messages, createdAt, updatedAt }) => ({
          id,
          title,
          format,
          model,
          messages,
          createdAt,
          updatedAt,
        }),
      );
      if (json) return printJson(sessions);
      if (!sessions.length) return print('No sessions are stored yet. "leantail run claude" starts one.');
      const rows = sessions.map(({ id, updatedAt, model, messages, title }) => [
        id,
        utc(updatedAt),
        model,
        String(messages),
        oneLine(title, 60),
      ]);
      print(table([["session", "last used (UTC)", "model", "messages", "title"], ...rows], Infinity));
    });
}
