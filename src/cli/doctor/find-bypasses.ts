import { type Invocation, readSettings, systemPath, usesHttpProxy } from "../../agents/agent.ts";
import { claude } from "../../agents/claude/launch.ts";
import { readManagedSettings } from "../../agents/claude/managed.ts";
import { parseToml } from "../../agents/codex/launch.ts";
import { gemini } from "../../agents/gemini/launch.ts";
import { isAgentName } from "../../agents/index.ts";
import { asObject } from "../../base/json.ts";
import type { Finding } from "./finding.ts";

/** What keeps an agent from reaching leantail, whatever the user's own settings say. */
export function findBypasses(
  agent: string,
  { installed, ...where }: Omit<Invocation, "args"> & { installed: boolean },
): Finding[] {
  const { env } = where;
  const warn = (detail: string, fix: string): Finding => ({ subject: agent, status: "warning", detail, fix });
  const bypasses = (file: string) =>
    warn(
      `${file} sets the base URL, so ${agent} bypasses leantail`,
      "ask your administrator to point it at a leantail gateway",
    );
  const findings: Finding[] = [];
  if (agent === "claude") {
    const { clouds, bypass } = claude.plan({ ...where, args: [] });
    if (bypass) findings.push(warn(bypass, "see docs/clouds.md for the ways around that"));
    for (const { file, settings: managed } of readManagedSettings(env)) {
      if (asObject(managed.env).ANTHROPIC_BASE_URL && !clouds?.length) findings.push(bypasses(file));
      else if (installed && (managed.disableAllHooks || managed.allowManagedHooksOnly))
        findings.push(warn(`${file} turns your hooks off, and hooks start the service`, 'use "leantail run claude"'));
    }
  }
  if (agent === "gemini") {
    const { bypass } = gemini.plan({ ...where, args: [] });
    if (bypass) findings.push(warn(bypass, "see docs/gemini.md"));
  }
  if (agent === "codex") {
    const file = systemPath(env, "/etc/codex/managed_config.toml");
    const managed = readSettings(file, parseToml);
    if (managed.openai_base_url || managed.model_provider) findings.push(bypasses(file));
  }
  if (
    installed &&
    isAgentName(agent) &&
    usesHttpProxy(env) &&
    !/127\.0\.0\.1|^\*$/.test(env.no_proxy ?? env.NO_PROXY ?? "")
  )
    findings.push(
      warn(`an HTTP proxy is set, through which ${agent} cannot reach the service`, "add 127.0.0.1 to NO_PROXY"),
    );
  return findings;
}
