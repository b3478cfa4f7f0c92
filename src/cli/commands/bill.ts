import { existsSync } from "node:fs";
import { resolve, sep } from "node:path";
import type { Command } from "commander";
import { installedAgents, readInstallation } from "../../agents/service/installation.ts";
import { defaultStore } from "../../base/config/home.ts";
import type { Config } from "../../base/config/schema.ts";
import { notFound, refuse } from "../../base/errors.ts";
import { isFile } from "../../store/open-store.ts";
import { describeBill } from "../bill/describe-bill.ts";
import { explainBill } from "../bill/explain-bill.ts";
import { readLogged } from "../bill/read-logged.ts";
import { readStored } from "../bill/read-stored.ts";
import type { Spending } from "../bill/spending.ts";
import { findSession } from "../find-session.ts";
import { offlineConfig } from "../for-each-log.ts";
import { jsonOption, type StoreOptions, sinceOption, storeOption, tenantOption, text } from "../options.ts";
import { print, printJson } from "../output.ts";
import { listLogs, playLogs } from "../play-logs.ts";
import { withEngine } from "../with-engine.ts";

interface Options extends StoreOptions {
  logs?: boolean;
  project?: string;
  since?: number;
  json?: boolean;
}

function isWanted({ project, since = -Infinity }: Options, at: number, folder = ""): boolean {
  return (
    at >= since && (project === undefined || `${folder}${sep}`.startsWith(resolve(project).replace(/[/\\]?$/, sep)))
  );
}

async function readLogs(files: string[], options: Options, config: Config): Promise<Spending[]> {
  const sources = listLogs(files).filter(({ at }) => at >= (options.since ?? -Infinity));
  const played = await playLogs({ sources, named: files.length > 0, config, keeps: "ledger" });
  return played
    .filter(({ source, origin }) => isWanted(options, source.at, origin.folder))
    .map((one) => readLogged(one, config));
}

/** Undefined where no session is named and the usual store has seen no call, as before an install. */
async function readStore(given: string | undefined, options: Options): Promise<Spending[] | undefined> {
  const isAsked = given !== undefined || options.store !== undefined || options.tenant !== undefined;
  if (!isAsked && isFile(defaultStore()) && !existsSync(defaultStore())) return undefined;
  return withEngine(options, async (engine) => {
    const { store } = engine;
    const sessions = await store.sessions();
    if (!isAsked && !sessions.length) return undefined;
    const family =
      given === undefined
        ? undefined
        : await store.withSubAgents([(await findSession(store, given, "no file or session")).id]);
    const wanted = sessions.filter(
      ({ id, updatedAt, folder }) => (family?.includes(id) ?? true) && isWanted(options, updatedAt, folder),
    );
    const isWhole = !family && options.project === undefined && options.since === undefined;
    const all: Spending[] = [];
    for (const session of isWhole ? [...wanted, undefined] : wanted) all.push(await readStored(engine, session));
    return all;
  });
}

export function addBill(program: Command): void {
  program
    .command("bill")
    .description("show where the bill goes, and what would make it smaller; works on agents' logs too")
    .argument("[session|files...]", "without any, every stored session, or else all logs in the usual places")
    .option("--logs", "read the agents' logs, though the store has sessions")
    .option("--project <folder>", "only the sessions that worked in this folder or below it", text)
    .addOption(sinceOption())
    .addOption(storeOption())
    .addOption(tenantOption())
    .addOption(jsonOption())
    .action(async (given: string[], options: Options) => {
      const config = offlineConfig();
      const namesLogs = options.logs || given.length > 1 || given.some((file) => existsSync(file));
      if (namesLogs && (options.store ?? options.tenant)) throw refuse("--store and --tenant do not go with logs");
      const stored = namesLogs ? undefined : await readStore(given[0], options);
      const bill = explainBill(stored ?? (await readLogs(given, options, config)), {
        config,
        fromLogs: !stored,
        installed: stored ? [] : installedAgents(readInstallation()),
      });
      if (bill.calls) return options.json ? printJson(bill) : print(describeBill(bill));
      if (process.exitCode) return;
      const which = `${options.project ? " in that project" : ""}${options.since === undefined ? "" : " in that time"}`;
      throw notFound(
        stored
          ? `the store has no billed call${which}; --logs reads the agents' logs`
          : `no log that was read has a model call${which}`,
      );
    });
}
