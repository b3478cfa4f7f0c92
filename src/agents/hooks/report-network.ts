import { pickNetworkVariables } from "../../base/network/network.ts";
import { type Announcement, askProxy } from "../../serve/proxy/announce.ts";

const SAYS_WHICH_PROFILE = /_(HOME|DIR|CONFIG|CONFIG_PATH|PROFILE)$/;

/** Tells the service of the network that this hook's agent is on. A hook that names no agent has its base URL at hand. */
export async function reportNetwork(
  service: Announcement | undefined,
  named: string,
  sessionQuery = "",
): Promise<void> {
  if (!service || process.env.LEANTAIL_RUN) return;
  const agent = named || Object.values(process.env).join(" ").match(`${service.url}/installed/([a-z\\d]+)`)?.[1];
  if (!agent) return;
  const places = Object.entries(process.env).filter(([name]) => SAYS_WHICH_PROFILE.test(name));
  const variables = { ...Object.fromEntries(places), ...pickNetworkVariables(process.env) };
  const body = { agent, variables, cwd: process.cwd() };
  await askProxy(service, `/network${sessionQuery}`, { method: "POST", body });
}
