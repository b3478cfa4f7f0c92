import type { Where } from "../../agents/agent.ts";
import { findAgent } from "../../agents/index.ts";
import { isProxied } from "../../agents/run/exempt-from-proxy.ts";
import { WITHOUT_POLICY } from "../../agents/run/keep-policy.ts";
import { readInstallation } from "../../agents/service/installation.ts";
import { type Finding, warnAbout } from "./finding.ts";

/** What keeps an agent from reaching leantail, whatever the user's own settings say. */
export function findBypasses(name: string, where: Where & { installed: boolean; installing?: boolean }): Finding[] {
  const agent = findAgent(name);
  const warnings = agent?.findBypasses?.(where) ?? [];
  const plan = where.installed ? agent?.plan?.({ ...where, args: [] }) : undefined;
  const isMended = where.installing && agent?.recipe?.exemptsService;
  if (plan && !isMended && isProxied(plan.network, `http://127.0.0.1:${readInstallation()?.port ?? ""}`))
    warnings.push([
      `an HTTP proxy is set, through which ${name} cannot reach the service`,
      "add 127.0.0.1 to NO_PROXY",
    ]);
  const remedy = where.installing
    ? `go on only if your administrator agrees, with ${WITHOUT_POLICY}`
    : `ask your administrator, or run "leantail uninstall ${name}"`;
  const lostPolicy = plan?.findLostPolicy?.();
  if (lostPolicy) warnings.push([lostPolicy, remedy]);
  return warnings.map((warning) => warnAbout(name, ...warning));
}
