import { type Command, Option } from "commander";
import { refuse } from "../../base/errors.ts";
import { utc } from "../../base/figures.ts";
import { plural } from "../../base/text.ts";
import { addStats as addUp } from "../../engine/stats/add-stats.ts";
import { readStats } from "../../engine/stats/read-stats.ts";
import type { Stats } from "../../engine/stats/stats.ts";
import { describeStats, describeTenants } from "../describe-stats.ts";
import { findSession } from "../find-session.ts";
import { loadConfig } from "../load-config.ts";
import { jsonOption, sinceOption, storeOption, tenantOption } from "../options.ts";
import { print, printJson } from "../output.ts";
import { showComparison } from "../show-comparison.ts";
import { withEngine, withStores } from "../with-engine.ts";

export function addStats(program: Command): void {
  program
    .command("stats")
    .description("show what was cut and what was billed, beside an estimate of the bill without leantail")
    .argument("[session]", "without one, every session")
    .addOption(new Option("--all-tenants", "the total, and a row for each tenant").conflicts("tenant"))
    .addOption(
      new Option("--compare", "set the sessions that were only watched by lot beside the rest").conflicts("allTenants"),
    )
    .addOption(sinceOption())
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action((given, { since, json, allTenants, compare, ...where }) => {
      if (compare && given !== undefined) throw refuse("--compare takes no session");
      if (compare) return withEngine(where, (engine) => showComparison(engine, { since, json }));
      if (allTenants && given !== undefined) throw refuse("--all-tenants takes no session");
      if (allTenants) return showAllTenants(where.store, since, json);
      return withEngine(where, async (engine) => {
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
          describeStats(stats, { eachCut: Boolean(session), config: engine.config }),
        );
        if (engine.config.auxiliary.compression.model) print("", "The summary model's own calls are not in the bill.");
      });
    });
}

function showAllTenants(store?: string, since?: number, json?: boolean): Promise<void> {
  const config = loadConfig();
  return withStores({ store }, async (stores) => {
    const tenants: (Stats & { tenant: string })[] = [];
    for (const tenant of new Set([...(await stores.tenants()), ...Object.keys(config.tenants)]))
      tenants.push({ tenant, ...(await readStats({ store: stores.of(tenant), config }, { since })) });
    if (json) return printJson({ total: addUp(tenants), tenants });
    print(describeTenants(tenants));
  });
}
