import { existsSync } from "node:fs";
import type { Where } from "../../agents/agent.ts";
import { quote } from "../../agents/hooks/hook-command.ts";
import { AGENTS, type Installable, isAgentName, isInstallable, needsService, RUNNABLE } from "../../agents/index.ts";
import { type Change, holds, readText } from "../../agents/install/file-changes.ts";
import { isFree } from "../../agents/install/plan-install.ts";
import { describeProfile, profilesOf } from "../../agents/install/profiles.ts";
import { findService } from "../../agents/service/find-service.ts";
import {
  type Installation,
  identifyBuild,
  installedAgents,
  isOutdated,
  readInstallation,
} from "../../agents/service/installation.ts";
import { isServiceUrl } from "../../agents/service/service-urls.ts";
import { logPath } from "../../base/config/home.ts";
import { errorMessage } from "../../base/errors.ts";
import { CLOUDS } from "../../formats/providers/clouds.ts";
import { findLiveRuns, findRunningProxy } from "../../serve/proxy/announce.ts";
import { hasSecret } from "../../serve/proxy/signing-secret.ts";
import { findBypasses } from "./find-bypasses.ts";
import { findStranded } from "./find-stranded.ts";
import { type Finding, warnAbout } from "./finding.ts";

/** Checks the proxies that are running, the service, and what `leantail install` has put in the agents' settings. */
export async function checkRunning(where: Where): Promise<Finding[]> {
  const [proxy, runs] = await Promise.all([findRunningProxy(), findLiveRuns()]);
  const detail = proxy
    ? `running at ${proxy.url}`
    : 'no "leantail serve" is running, and "run" and "install" need none';
  const findings: Finding[] = [{ subject: "proxy", status: "ok", detail }];
  for (const { agent, folder, pid } of runs)
    findings.push({ subject: "run", status: "ok", detail: `${agent} in ${folder}, process ${pid}` });
  try {
    const installation = readInstallation<Change>();
    const agents = installedAgents(installation).filter(isInstallable);
    for (const agent of RUNNABLE)
      findings.push(...findBypasses(agent, { ...where, installed: agents.some((name) => name === agent) }));
    findings.push(...findStranded(installation, where));
    if (!installation || !agents.length) return findings;
    const served = agents.find(needsService);
    if (served) findings.push(await checkService(installation, `leantail install ${served}`));
    const ofProfiles = agents.flatMap((agent) =>
      profilesOf(installation, agent).map((id) => checkInstalled({ agent, id }, installation, where)),
    );
    return [...findings, ...ofProfiles];
  } catch (error) {
    return [...findings, { subject: "service", status: "fault", detail: errorMessage(error) }];
  }
}

async function checkService(installation: Installation, install: string): Promise<Finding> {
  const { port, node, programs } = installation;
  const [service, build] = [await findService(), identifyBuild(installation)];
  const subject = "service";
  const fault = (detail: string, fix: string): Finding => ({ subject, status: "fault", detail, fix });
  if (!build) return fault(`it cannot start, as ${programs} is gone`, install);
  if (!existsSync(node)) return warnAbout(subject, `${node} is gone`, `start the agent, or run "${install}"`);
  if (!service && !(await isFree(port)))
    return fault(
      `port ${port} is held by another program, or by a service that hangs`,
      `end that program, or run "leantail uninstall" and then "${install} --port N"`,
    );
  if (!service) return warnAbout(subject, "it is not running", `start the agent, or run "${install}"`);
  if (service.build !== build)
    return warnAbout(
      subject,
      `it is stale: it still runs the files of ${service.version} from before an upgrade`,
      `it replaces itself within seconds; if not, see ${logPath("service")}`,
    );
  if (isOutdated(installation))
    return warnAbout(
      subject,
      "the agents' files are from before an upgrade",
      `it brings them up to date within seconds; if not, see ${logPath("service")}`,
    );
  return { subject, status: "ok", detail: `version ${service.version} at ${service.url}` };
}

function checkInstalled(
  { agent, id }: { agent: Installable; id: string },
  installation: Installation<Change>,
  where: Where,
): Finding {
  const { files = [], env = {}, clouds: routed } = installation.agents[id] ?? {};
  const subject = describeProfile(installation, id);
  const inProfile = (command: string) =>
    [...Object.entries(env).map(([name, value]) => `${name}=${quote(value)}`), command].join(" ");
  const [install, run] = [inProfile(`leantail install ${agent}`), inProfile(`leantail run ${agent}`)];
  const warn = (detail: string, fix = install) => warnAbout(subject, detail, fix);
  for (const change of files) {
    try {
      if (!holds(readText(change.file), change)) return warn(`${change.file} no longer has all that was installed`);
    } catch (error) {
      return warn(`${change.file}: ${errorMessage(error)}`, "mend the file");
    }
  }
  // The shell may name another profile.
  const unset = Object.fromEntries(AGENTS[agent].recipe.variables.map((name) => [name, undefined]));
  const invocation = { ...where, env: { ...where.env, ...unset, ...env }, args: [] };
  const { baseUrls, clouds = [] } = isAgentName(agent) ? AGENTS[agent].plan(invocation) : {};
  const missed = clouds.find(
    ({ name, signs, baseUrl = "" }) => !routed?.[name] || (isServiceUrl(baseUrl) && signs !== hasSecret(baseUrl)),
  );
  if (missed)
    return warn(
      `it is on ${CLOUDS[missed.name].title}, and was not installed for that, or for these credentials`,
      `${install}, or ${run}`,
    );
  return AGENTS[agent].recipe.fixesBaseUrl && ![...(baseUrls?.values() ?? [])].some(isServiceUrl)
    ? warn("a project's settings, a profile or another provider bypasses leantail here", run)
    : { subject, status: "ok", detail: "leantail is installed" };
}
