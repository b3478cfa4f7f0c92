import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Argument, type Command } from "commander";
import { INSTALLABLE, type Installable, needsService } from "../../agents/index.ts";
import { carryOut } from "../../agents/install/carry-out.ts";
import { describeWrites } from "../../agents/install/describe-plan.ts";
import type { Change } from "../../agents/install/file-changes.ts";
import { chooseProfiles, planUninstall } from "../../agents/install/plan-uninstall.ts";
import { describeProfile, profilesOf } from "../../agents/install/profiles.ts";
import { findService } from "../../agents/service/find-service.ts";
import { LIVE_MS, readInstallation } from "../../agents/service/installation.ts";
import { defaultStore } from "../../base/config/home.ts";
import { askProxy } from "../../serve/proxy/announce.ts";
import { isFile } from "../../store/open-store.ts";
import { findStranded } from "../doctor/find-stranded.ts";
import { print } from "../output.ts";

interface Options {
  dryRun?: boolean;
  now?: boolean;
}

export function addUninstall(program: Command): void {
  program
    .command("uninstall")
    .description("take out what install put in, and nothing else")
    .addArgument(new Argument("[agent]", "without one, every agent").choices(INSTALLABLE))
    .option("--dry-run", "only show the change")
    .option("--now", "stop the service at once, though an agent that is still open may need it")
    .option("-y, --yes", "accepted as for install; it never asks")
    .action(uninstall);
}

async function uninstall(agent: Installable | undefined, { dryRun, now }: Options): Promise<void> {
  const where = { env: process.env, home: homedir() };
  const installation = readInstallation<Change>();
  const describe = (ids: string[]) => ids.map((id) => installation && describeProfile(installation, id)).join(", ");
  const [installed, ids] = [Object.keys(installation?.agents ?? {}), chooseProfiles(installation, agent, where)];
  if (!installation || !ids.length) {
    const elsewhere = agent ? profilesOf(installation, agent) : [];
    const but = elsewhere.length ? ` here, but only for ${describe(elsewhere)}` : "";
    print(`leantail is not installed${agent ? ` for ${agent}` : ""}${but}.`);
    for (const { detail, fix } of findStranded(installation, where)) print(`Warning: ${detail}; ${fix}.`);
    if (now && !dryRun && !installed.length) print(await stopService({ now }));
    return;
  }
  const makePlan = () => planUninstall(readInstallation() ?? installation, agent, where);
  const plan = makePlan();
  print(...describeWrites(plan), ...plan.notes);
  if (dryRun) return print("This was a dry run, so nothing was written.");
  const { installation: rest } = await carryOut(plan, makePlan);

  const others = Object.keys(rest.agents).filter(needsService);
  const store = installation.store ?? defaultStore();
  const kept = isFile(store) ? existsSync(store) && `The store stays, at ${store}.` : "The store stays.";
  print(
    `leantail is taken out of ${describe(ids)}.`,
    others.length
      ? `The service stays for ${others.map((id) => describeProfile(rest, id)).join(", ")}, and goes on serving live sessions.`
      : await stopService({ now }),
    "A session that you resume later sends its whole history, which leantail never changed. Its first call misses the cache, and the agent may compact it.",
    ...(kept ? [`${kept} "leantail forget --all" empties it.`] : []),
  );
}

async function stopService({ now }: Options): Promise<string> {
  const service = await findService();
  if (!service?.pid) return "The service is not running.";
  const { lastCallAt = 0 } = (await askProxy(service, "/activity")) ?? {};
  if (!now && Date.now() - Number(lastCallAt) < LIVE_MS)
    return 'An agent that is still open goes on using the service, which stops after an hour with no call. "leantail uninstall --now" stops it at once.';
  process.kill(service.pid, "SIGTERM");
  for (let tries = 0; tries < 100 && (await findService()); tries++) await sleep(50);
  return "The service has stopped. Restart any agent that is still open.";
}
