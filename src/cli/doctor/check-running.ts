import { existsSync } from "node:fs";
import type { Where } from "../../agents/agent.ts";
import { AGENTS, type Installable, isAgentName, isInstallable, needsService, RUNNABLE } from "../../agents/index.ts";
import { type Change, holds, readText } from "../../agents/install/file-changes.ts";
import { isFree } from "../../agents/install/plan-install.ts";
import { findService } from "../../agents/service/ensure-service.ts";
import { type Installation, identifyBuild, readInstallation } from "../../agents/service/installation.ts";
import { isServiceUrl, issuePass } from "../../agents/service/service-urls.ts";
import { logPath } from "../../base/config/home.ts";
import { errorMessage } from "../../base/errors.ts";
import { CLOUDS } from "../../formats/providers/clouds.ts";
import { findLiveRuns, findRunningProxy } from "../../serve/proxy/announce.ts";
import { hasSecret } from "../../serve/proxy/signing-secret.ts";
import { findBypasses } from "./find-bypasses.ts";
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
    const agents = Object.keys(installation?.agents ?? {}).filter(isInstallable);
    for (const agent of RUNNABLE)
      findings.push(...findBypasses(agent, { ...where, installed: agents.some((name) => name === agent) }));
    if (!installation || !agents.length) return findings;
    const served = agents.find(needsService);
    if (served) findings.push(await checkService(installation, `leantail install ${served}`));
    return [...findings, ...agents.map((agent) => checkInstalled(agent, installation, where))];
  } catch (error) {
    return [...findings, { subject: "service", status: "fault", detail: errorMessage(error) }];
  }
}

async function checkService(installation: Installation, install: string): Promise<Finding> {
  const { port, node, programs } = installation;
  const [service, build] = [await findService(), identifyBuild(installation)];
  const subject = "service";
  const fault = (detail: string, fix: string): Finding => ({ subject, status: "fault", detail, fix });
  if (!build || !existsSync(node))
    return fault(
      `it cannot start, as ${build ? node : programs} is gone`,
      `${install}, and the same for each other agent`,
    );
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
  return { subject, status: "ok", detail: `version ${service.version} at ${service.url}` };
}

function checkInstalled(agent: Installable, installation: Installation<Change>, where: Where): Finding {
  const { files = [], env } = installation.agents[agent] ?? {};
  const warn = (detail: string, fix = `leantail install ${agent}`) => warnAbout(agent, detail, fix);
  for (const change of files) {
    try {
      if (!holds(readText(change.file), change)) return warn(`${change.file} no longer has all that was installed`);
    } catch (error) {
      return warn(`${change.file}: ${errorMessage(error)}`, "mend the file");
    }
  }
  const invocation = { ...where, env: { ...where.env, ...env }, args: [] };
  const { baseUrls, clouds = [] } = isAgentName(agent) ? AGENTS[agent].plan(invocation) : {};
  const missed = clouds.find(
    ({ name, signs, baseUrl = "" }) =>
      !installation.agents[agent]?.clouds?.[name] || (isServiceUrl(baseUrl) && signs !== hasSecret(baseUrl)),
  );
  if (missed)
    return warn(
      `it is on ${CLOUDS[missed.name].title}, and was not installed for that, or for these credentials`,
      `leantail install ${agent}, or leantail run ${agent}`,
    );
  if ([...(baseUrls?.values() ?? [])].some((url) => isServiceUrl(url) && !url.includes(issuePass(installation.secret))))
    return warn("its base URL has no pass, so a new login can start a new session");
  return AGENTS[agent].recipe.fixesBaseUrl && ![...(baseUrls?.values() ?? [])].some(isServiceUrl)
    ? warn("a project's settings, a profile or another provider bypasses leantail here", `leantail run ${agent}`)
    : { subject: agent, status: "ok", detail: "leantail is installed" };
}
