import { homedir } from "node:os";
import { Argument, type Command } from "commander";
import { findAgent, INSTALLABLE, type Installable, needsService } from "../../agents/index.ts";
import { carryOut } from "../../agents/install/carry-out.ts";
import { describeWrites } from "../../agents/install/describe-plan.ts";
import { planInstall } from "../../agents/install/plan-install.ts";
import { renew } from "../../agents/install/renew.ts";
import { keepPolicy } from "../../agents/run/keep-policy.ts";
import { ensureService } from "../../agents/service/ensure-service.ts";
import { findBypasses } from "../doctor/find-bypasses.ts";
import { loadConfig } from "../load-config.ts";
import { policyOption, upstreamOption, wholeNumber } from "../options.ts";
import { print } from "../output.ts";
import { requireYes } from "../require-yes.ts";

interface Options {
  yes?: boolean;
  dryRun?: boolean;
  withoutOrgPolicy?: boolean;
  upstream?: string;
  port?: number;
}

export function addInstall(program: Command): void {
  program
    .command("install")
    .description("put leantail in front of an agent for good, in IDEs and background jobs too")
    .addArgument(new Argument("<agent>").choices(INSTALLABLE))
    .option("-y, --yes", "do not ask first")
    .option("--dry-run", "only show the change")
    .addOption(upstreamOption())
    .option("--port <number>", "the service's port (default: a free one)", wholeNumber(1, 65_535))
    .addOption(policyOption())
    .action(install);
}

async function install(agent: Installable, { yes, dryRun, ...options }: Options): Promise<void> {
  const { mode } = loadConfig();
  const where = { env: process.env, home: homedir(), cwd: process.cwd() };
  const makePlan = () => planInstall({ agent, ...options, ...where });
  const plan = await makePlan();
  // The install holds in every folder, so no project's own base URL counts.
  if (plan.writes.length && !dryRun)
    keepPolicy(findAgent(agent)?.plan?.({ ...where, cwd: where.home, args: [] }) ?? {}, options);
  const warnings = findBypasses(agent, { ...where, installed: true, installing: true }).map(
    ({ detail, fix }) => `Warning: ${detail}; ${fix}.`,
  );
  if (!plan.writes.length) print(`leantail is installed for ${agent} already, so no file changes.`, ...warnings);
  else print(...describeWrites(plan), ...plan.notes, ...warnings, "");
  if (dryRun) return print("This was a dry run, so nothing was written.");
  if (!yes && plan.writes.length) await requireYes({ question: "Make these changes?", refusal: "nothing was written" });

  const { installation } = await carryOut(plan, makePlan);
  // The other agents follow, if this is a new copy of leantail or another Node.
  for (const fault of await renew()) print(`Warning: ${fault}.`);
  const service = needsService(agent) && (await ensureService(installation));
  print(
    ...(service ? [`The service runs at ${service.url}, and ${agent} starts it whenever it is down.`] : []),
    ...(plan.writes.length
      ? [
          `Start ${agent} as usual. "leantail status" shows what it saves, and "leantail uninstall ${agent}" takes it out.`,
        ]
      : []),
    ...(mode === "cut" ? [] : [`The mode is ${mode}, so nothing is cut until "leantail config set mode cut".`]),
  );
}
