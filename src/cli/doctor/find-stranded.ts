import { findAgent, INSTALLABLE, needsService } from "../../agents/index.ts";
import { pickVariables, profileAt, profilesOf } from "../../agents/install/profiles.ts";
import type { Place } from "../../agents/install/recipe.ts";
import { type Installation, serviceUrl } from "../../agents/service/installation.ts";
import { isServiceUrl } from "../../agents/service/service-urls.ts";
import type { Finding } from "./finding.ts";

function readBaseUrls(agent: string, where: Place): string[] {
  const env = { LEANTAIL_SYSTEM_ROOT: where.env.LEANTAIL_SYSTEM_ROOT, ...pickVariables(agent, where) };
  try {
    return [
      ...(findAgent(agent)?.plan?.({ args: [], env, home: where.home, cwd: where.home }).baseUrls.values() ?? []),
    ];
  } catch {
    // Settings that cannot be read are a finding of their own.
    return [];
  }
}

/** The agents whose settings lead to a service that nothing starts, as after they were copied from another machine. */
export function findStranded(installation: Installation | undefined, where: Place): Finding[] {
  return INSTALLABLE.filter(needsService).flatMap((agent): Finding[] => {
    const ours = installation && profilesOf(installation, agent).length ? `${serviceUrl(installation)}/` : undefined;
    const lost = readBaseUrls(agent, where).find((url) => isServiceUrl(url) && !(ours && url.startsWith(ours)));
    if (!lost) return [];
    const detail = `${agent}'s settings in ${profileAt(agent, where)} point at a leantail service that is not installed here`;
    const fix = `run "leantail install ${agent}", or take out the lines that name ${new URL(lost).host} or leantail`;
    return [{ subject: agent, status: "fault", detail, fix }];
  });
}
