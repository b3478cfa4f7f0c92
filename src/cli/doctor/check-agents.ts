import spawn from "cross-spawn";
import type { Where } from "../../agents/agent.ts";
import { AGENTS, type AgentName, findAgent, RUNNABLE } from "../../agents/index.ts";
import { withoutService } from "../../agents/service/service-urls.ts";
import { errorCode, errorMessage } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { CLOUDS } from "../../formats/providers/clouds.ts";
import { type Finding, warnAbout } from "./finding.ts";

const VERSION_MS = 20_000;

export async function checkAgents(where: Where): Promise<Finding[]> {
  const findings = checkPrograms(where);
  for (const name of Object.keys(AGENTS))
    for (const warning of (await findAgent(name)?.checkSettings?.(where)) ?? [])
      findings.push(warnAbout(name, ...warning));
  return findings;
}

function checkPrograms(invocation: Where): Finding[] {
  const absent: AgentName[] = [];
  const findings = RUNNABLE.flatMap((subject): Finding[] => {
    const agent = AGENTS[subject];
    const { error, status, stdout, stderr } = spawn.sync(subject, ["--version"], {
      env: invocation.env,
      timeout: VERSION_MS,
      encoding: "utf8",
    });
    const install = `npm install -g ${agent.package}`;
    if (errorCode(error) === "ENOENT") {
      absent.push(subject);
      return [];
    }
    if (error || status !== 0) return [warnAbout(subject, `"${subject} --version" fails`, install)];
    try {
      const { baseUrls, clouds = [] } = agent.plan({ ...invocation, args: [] });
      const hosts = Array.from(withoutService(baseUrls).values(), (url) => new URL(url).host);
      const on = clouds.map(
        ({ name, signs }) => `; on ${CLOUDS[name].title}${signs ? ", for which leantail signs" : ""}`,
      );
      const via = hosts.length ? `; "leantail run" keeps its upstream ${[...new Set(hosts)].join(", ")}` : "";
      return [{ subject, status: "ok", detail: `${oneLine(stdout || stderr, 60)}${on.join("")}${via}` }];
    } catch (fault) {
      // Only the first line of the message is kept: the rest quotes the file, which may hold an API key.
      const detail = `its settings cannot be read: ${errorMessage(fault).split("\n", 1)[0]}`;
      return [warnAbout(subject, detail, `start ${subject} by itself, and mend what it reports`)];
    }
  });
  const [first] = absent;
  if (!first) return findings;
  const detail = `not on the PATH: ${absent.join(", ")}`;
  if (findings.length) return [...findings, { subject: "agents", status: "ok", detail }];
  return [warnAbout("agents", detail, `to use "leantail run", install one: npm install -g ${AGENTS[first].package}`)];
}
