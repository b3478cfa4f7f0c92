import type { Command } from "commander";
import { readStats } from "../../stats/read-stats.ts";
import { utc } from "../../util/figures.ts";
import { plural } from "../../util/text.ts";
import { describeStats } from "../describe-stats.ts";
import { findSession } from "../find-session.ts";
import { jsonOption, type StoreOptions, sinceOption, storeOption, tenantOption } from "../options.ts";
import { print, printJson } from "../output.ts";
import { withEngine } from "../with-engine.ts";

export function addStats(program: Command): void {
  program
    .command("stats")
    .description("show what was cut and what was billed, beside an estimate of the untouched bill")
    .argument("[session]", "without one, every session")
    .addOption(sinceOption())
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action((given: string | undefined, { since, json, ...where }: StoreOptions & { since?: number; json?: boolean }) =>
      withEngine(where, async (engine) => {
        const session = given === undefined ? undefined : await findSession(engine.store, given);
        const stats = await readStats(engine, { sessionId: session?.id, since });
        if (json) return printJson(stats);
        const period = since === undefined ? "" : ` since ${utc(since)} UTC`;
        if (!stats.calls && !stats.billed.replies)
          return print(`No model call has gone through leantail${period}. "leantail run claude" starts a session.`);
        const subject = session ? `${session.id} (${session.title})` : plural(stats.sessions, "session");
        print(
          `${subject}: ${plural(stats.calls, "model call")}${period}`,
          "",
          describeStats(stats, { eachCut: Boolean(session) }),
        );
        if (engine.config.auxiliary.compression.model) print("", "The summary model's own calls are not in the bill.");
      }),
    );
}
