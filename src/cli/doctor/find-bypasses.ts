import { usesHttpProxy, type Where } from "../../agents/agent.ts";
import { findAgent, isAgentName } from "../../agents/index.ts";
import { type Finding, warnAbout } from "./finding.ts";

/** What keeps an agent from reaching leantail, whatever the user's own settings say. */
export function findBypasses(agent: string, where: Where & { installed: boolean }): Finding[] {
  const { env, installed } = where;
  const warnings = findAgent(agent)?.findBypasses?.(where) ?? [];
  const reachesLoopback = !usesHttpProxy(env) || /127\.0\.0\.1|^\*$/.test(env.no_proxy ?? env.NO_PROXY ?? "");
  if (installed && isAgentName(agent) && !reachesLoopback)
    warnings.push([
      `an HTTP proxy is set, through which ${agent} cannot reach the service`,
      "add 127.0.0.1 to NO_PROXY",
    ]);
  return warnings.map((warning) => warnAbout(agent, ...warning));
}
