import type { Command } from "commander";
import { toListed } from "../../store/list-session.ts";
import { listSessions } from "../describe-sessions.ts";
import { jsonOption, storeOption, tenantOption } from "../options.ts";
import { print, printJson } from "../output.ts";
import { withStore } from "../with-engine.ts";

export function addSessions(program: Command): void {
  program
    .command("sessions")
    .description("list the stored sessions, the latest first")
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action(async ({ json, ...where }) => {
      const sessions = (await withStore(where, (store) => store.sessions())).map(toListed);
      if (json) return printJson(sessions);
      if (!sessions.length) return print('No sessions are stored yet. "leantail run claude" starts one.');
      print(listSessions(sessions));
    });
}
