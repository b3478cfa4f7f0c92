import { join } from "node:path";
import { globSync } from "tinyglobby";
import { type Invocation, readSettings } from "../agents/agent.ts";
import { parseToml } from "../agents/codex.ts";
import { isAgentName } from "../agents/index.ts";
import { asObject } from "../util/json.ts";
import type { Finding } from "./finding.ts";

const CLAUDE_MANAGED: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:/Program Files/ClaudeCode",
};

/** What keeps an agent from reaching leantail, whatever the user's own settings say. */
export function findBypasses(
  agent: string,
  { env, installed }: Pick<Invocation, "env"> & { installed: boolean },
): Finding[] {
  const system = (path: string) => join(env.LEANTAIL_SYSTEM_ROOT ?? "", path);
  const warn = (detail: string, fix: string): Finding => ({ subject: agent, status: "warning", detail, fix });
  const bypasses = (file: string) =>
    warn(
      `${file} sets the base URL, so ${agent} bypasses leantail`,
      "ask your administrator to point it at a leantail gateway",
    );
  const findings: Finding[] = [];
  if (agent === "claude") {
    const cwd = system(CLAUDE_MANAGED[process.platform] ?? "/etc/claude-code");
    for (const file of globSync(["managed-settings.json", "managed-settings.d/*.json"], { cwd, absolute: true })) {
      const managed = readSettings(file);
      if (asObject(managed.env).ANTHROPIC_BASE_URL) findings.push(bypasses(file));
      else if (installed && (managed.disableAllHooks || managed.allowManagedHooksOnly))
        findings.push(warn(`${file} turns your hooks off, and hooks start the service`, 'use "leantail run claude"'));
    }
  }
  if (agent === "codex") {
    const file = system("/etc/codex/managed_config.toml");
    const managed = readSettings(file, parseToml);
    if (managed.openai_base_url || managed.model_provider) findings.push(bypasses(file));
  }
  const usesProxy = Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name) && env[name]);
  if (installed && isAgentName(agent) && usesProxy && !/127\.0\.0\.1|^\*$/.test(env.no_proxy ?? env.NO_PROXY ?? ""))
    findings.push(
      warn(`an HTTP proxy is set, through which ${agent} cannot reach the service`, "add 127.0.0.1 to NO_PROXY"),
    );
  return findings;
}
