import spawn from "cross-spawn";
import type { Invocation } from "../../agents/agent.ts";
import { AGENTS } from "../../agents/index.ts";
import { withoutService } from "../../agents/service/service-urls.ts";
import { errorCode, errorMessage } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { CLOUDS } from "../../formats/providers/clouds.ts";
import type { Finding } from "./finding.ts";

const VERSION_MS = 20_000;

export function checkAgents(invocation: Omit<Invocation, "args">): Finding[] {
  const absent: string[] = [];
  const findings = Object.entries(AGENTS).flatMap(([subject, agent]): Finding[] => {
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
    if (error || status !== 0)
      return [{ subject, status: "warning", detail: `"${subject} --version" fails`, fix: install }];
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
      return [{ subject, status: "warning", detail, fix: `start ${subject} by itself, and mend what it reports` }];
    }
  });
  if (!absent.length) return findings;
  const fix = `to use "leantail run", install one: npm install -g ${AGENTS.claude.package}`;
  const detail = `not on the PATH: ${absent.join(", ")}`;
  return [
    ...findings,
    findings.length
      ? { subject: "agents", status: "ok", detail }
      : { subject: "agents", status: "warning", detail, fix },
  ];
}
