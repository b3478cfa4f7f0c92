import { join } from "node:path";
import { asObject, asString } from "../../base/json.ts";
import { readSettings, type Where } from "../agent.ts";
import { readManagedSettings } from "./managed.ts";

const MANAGED_PLANS = /^(claude_)?(team|enterprise)$/;
const TIES_TO_ORG = ["forceLoginOrgUUID", "forceRemoteSettingsRefresh"];

/** What shows that an organisation manages this account. Claude Code keeps its copy of an empty policy too. */
function findSign(folder: string, { env, home }: Where): string | undefined {
  const [settings, limits] = [join(folder, "remote-settings.json"), join(folder, "policy-limits.json")];
  if (Object.keys(readSettings(settings)).length) return `${settings} holds its settings`;
  if (Object.values(asObject(readSettings(limits).restrictions)).some((one) => asObject(one).allowed === false))
    return `${limits} holds its limits`;
  const plans = [
    asObject(readSettings(join(env.CLAUDE_CONFIG_DIR || home, ".claude.json")).oauthAccount).organizationType,
    asObject(readSettings(join(folder, ".credentials.json")).claudeAiOauth).subscriptionType,
  ];
  if (plans.some((plan) => MANAGED_PLANS.test(asString(plan)))) return "your login is on a Team or Enterprise plan";
  const tied = readManagedSettings(env).find(({ settings }) => TIES_TO_ORG.some((key) => settings[key]));
  return tied && `${tied.file} ties this machine to it`;
}

/**
 * Behind any base URL but Anthropic's, Claude Code neither fetches its organisation's policy nor applies the copy that
 * it has. So with an `ownUrl` of another host, leantail takes nothing away.
 */
export function findLostPolicy(folder: string, where: Where, ownUrl?: string): string | undefined {
  const sign = !ownUrl || /^https:\/\/api\.anthropic\.com(\/|$)/.test(ownUrl) ? findSign(folder, where) : undefined;
  return (
    sign &&
    `an organisation seems to manage this account (${sign}), and behind leantail Claude Code applies none of its remote settings, such as denied tools and required hooks`
  );
}
