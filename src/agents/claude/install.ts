import { join } from "node:path";
import { asArray, asObject, asString } from "../../base/json.ts";
import { redact } from "../../base/redact.ts";
import { hookArguments, statusLineCommand } from "../hooks/hook-command.ts";
import type { JsonEdit } from "../install/json-edits.ts";
import { addHook, cannotInstall, type Recipe, refuseGateway } from "../install/recipe.ts";
import { exemptFromProxy } from "../run/exempt-from-proxy.ts";
import { findClaudeClouds } from "./clouds.ts";
import { COMPRESS_COMMAND, claudeFolder } from "./launch.ts";
import { readClaudeNetwork } from "./network.ts";

export const recipe: Recipe = {
  variables: ["CLAUDE_CONFIG_DIR"],
  profile: claudeFolder,
  fixesBaseUrl: true,
  exemptsService: true,
  plan(setting) {
    const file = join(claudeFolder(setting), "settings.json");
    const command = join(claudeFolder(setting), "commands/compress.md");
    const settings = setting.readSettings(file);
    if (settings.disableAllHooks)
      throw cannotInstall(`${file} has disableAllHooks, and hooks start the service; use "leantail run claude"`);
    refuseGateway([asObject(settings.env).ANTHROPIC_CUSTOM_HEADERS, setting.env.ANTHROPIC_CUSTOM_HEADERS]);
    const existing = asObject(settings.env).ANTHROPIC_BASE_URL || setting.env.ANTHROPIC_BASE_URL;
    const theirs = asString(asObject(settings.statusLine).command);
    // leantail keeps a copy of each value that it replaces, and must never keep a key.
    const holdsKey = redact(theirs) !== theirs;
    const statusLine: JsonEdit = theirs
      ? { path: ["statusLine", "command"], value: statusLineCommand(theirs) }
      : { path: ["statusLine"], value: { type: "command", command: statusLineCommand("") } };
    const isAllowed = asArray(asObject(settings.permissions).allow).includes("mcp__leantail");
    const { clouds, variables: own } = findClaudeClouds(setting.env, [settings]);
    const baseUrl = setting.baseUrl("anthropic", existing);
    const variables = [
      ...clouds.flatMap((cloud) => Object.entries(cloud.variablesFor(setting.cloudUrl(cloud)))),
      // On a cloud this one is not used, until the user leaves the cloud.
      ["ANTHROPIC_BASE_URL", baseUrl],
      ...Object.entries(exemptFromProxy(readClaudeNetwork(own, setting.home), new URL(baseUrl).host)),
      ["CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1"],
    ] as const;
    const json = [
      ...variables.map(([name, value]) => ({ path: ["env", name], value })),
      ...(isAllowed ? [] : [{ path: ["permissions", "allow"], value: "mcp__leantail", append: true }]),
      addHook("SessionStart", "start"),
      addHook("UserPromptSubmit", "before-prompt"),
      addHook("Stop", "notices"),
      ...(holdsKey ? [] : [statusLine]),
    ];
    // The proxy may add no tools to a subscription's requests, so Claude Code gets them over MCP.
    const [program, ...args] = hookArguments("recall-mcp");
    const servers = {
      file: join(setting.env.CLAUDE_CONFIG_DIR || setting.home, ".claude.json"),
      json: [{ path: ["mcpServers", "leantail"], value: { type: "stdio", command: program, args } }],
    };
    if (asObject(setting.readSettings(servers.file).mcpServers).leantail)
      throw cannotInstall(
        'Claude Code has an MCP server named leantail already; run "claude mcp remove leantail" first',
      );
    const hasCommand = setting.read(command) !== undefined;
    return {
      files: [{ file, json }, servers, ...(hasCommand ? [] : [{ file: command, content: COMPRESS_COMMAND }])],
      notes: [
        "Under a custom base URL, Claude Code does not fetch your organisation's remote settings or policy. Ask your administrator first. Remote Control is off too, and a few cache and thinking betas are not sent.",
        ...(holdsKey
          ? ["Your status line's command seems to hold a key, so it is left alone, without leantail's line."]
          : []),
        ...(hasCommand ? ["You have a /compress of your own, so leantail's is ctx:compress."] : []),
      ],
    };
  },
};
