import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Argument, type Command } from "commander";
import { INSTALLABLE, type Installable, needsService } from "../../agents/index.ts";
import { describeWrites } from "../../agents/install/describe-plan.ts";
import type { Change } from "../../agents/install/file-changes.ts";
import { carryOut, planUninstall } from "../../agents/install/plan-install.ts";
import { findService } from "../../agents/service/ensure-service.ts";
import { LIVE_MS, readInstallation } from "../../agents/service/installation.ts";
import { defaultStore } from "../../base/config/home.ts";
import { askProxy } from "../../serve/proxy/announce.ts";
import { isFile } from "../../store/open-store.ts";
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
  const installation = readInstallation<Change>();
  const installed = Object.keys(installation?.agents ?? {});
  const agents = installed.filter((one) => one === (agent ?? one));
  if (!installation || !agents.length) {
    print(`leantail is not installed${agent ? ` for ${agent}` : ""}.`);
    if (now && !dryRun && !installed.length) print(await stopService({ now }));
    return;
  }
  const plan = planUninstall(installation, agents);
  print(...describeWrites(plan), ...plan.notes);
  if (dryRun) return print("This was a dry run, so nothing was written.");
  carryOut(plan, { installing: false });

  const others = Object.keys(plan.installation.agents).filter(needsService);
  const store = installation.store ?? defaultStore();
  const kept = isFile(store) ? existsSync(store) && `The store stays, at ${store}.` : "The store stays.";
  print(
    `leantail is taken out of ${agents.join(", ")}.`,
    others.length
      ? `The service stays for ${others.join(", ")}, and goes on serving live sessions.`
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
