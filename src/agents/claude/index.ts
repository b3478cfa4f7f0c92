import { join } from "node:path";
import { asObject } from "../../base/json.ts";
import { type Agent, fixedByAdministrator, type Warning } from "../agent.ts";
import { recipe } from "./install.ts";
import { claudeFolder, launcher } from "./launch.ts";
import { reader } from "./log.ts";
import { readManagedSettings } from "./managed.ts";
import { readClaudeNetwork } from "./network.ts";

const patterns = ["*/*.jsonl", "*/*/subagents/**/agent-*.jsonl"];

export const claude = {
  ...launcher,
  recipe,
  readNetwork: readClaudeNetwork,
  economies: {
    // "claude mcp remove" would lose its settings, and refuses a connector of claude.ai.
    disableServer: (server) => `in Claude Code, run /mcp, choose ${server}, and disable it`,
    longerCache: 'add "promptCacheTtl": "1h" to ~/.claude/settings.json (Claude Code 2.1.242 or later)',
  },
  logs: {
    format: "claude-code",
    readers: [reader],
    places: (where) => [{ folder: join(claudeFolder(where), "projects"), patterns }],
  },
  findBypasses({ installed, ...where }) {
    const { clouds, bypass } = launcher.plan({ ...where, args: [] });
    const warnings: Warning[] = bypass ? [[bypass, "see docs/clouds.md for the ways around that"]] : [];
    for (const { file, settings } of readManagedSettings(where.env)) {
      if (asObject(settings.env).ANTHROPIC_BASE_URL && !clouds?.length)
        warnings.push(fixedByAdministrator(file, "claude"));
      else if (installed && (settings.disableAllHooks || settings.allowManagedHooksOnly))
        warnings.push([`${file} turns your hooks off, and hooks start the service`, 'use "leantail run claude"']);
    }
    return warnings;
  },
} satisfies Agent;
