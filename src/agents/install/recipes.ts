import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { LeantailError } from "../../base/errors.ts";
import { asArray, asObject, asString } from "../../base/json.ts";
import { redact } from "../../base/redact.ts";
import { findClaudeClouds } from "../claude/clouds.ts";
import { COMPRESS_COMMAND, claudeFolder } from "../claude/launch.ts";
import { codexFolder } from "../codex/launch.ts";
import { hermes } from "../hermes/install.ts";
import { hookArguments, hookEntry, programsFolder, statusLineCommand } from "../hooks/hook-command.ts";
import type { AgentName } from "../index.ts";
import { openclaw } from "../openclaw/install.ts";
import { opencodeFolder } from "../opencode/launch.ts";
import { piFolder } from "../pi/launch.ts";
import { namesTokenHeader } from "../run/find-gateway.ts";
import type { JsonEdit } from "./json-edits.ts";
import type { Recipe } from "./recipe.ts";

// What `leantail install` puts in each agent's settings. The proxy adds the recall tools to a request that lacks them.

const addHook = (event: string, verb: string): JsonEdit => ({
  path: ["hooks", event],
  value: hookEntry(verb),
  append: true,
});

export const THROUGH_A_GATEWAY = "this agent goes through a leantail gateway already, so there is nothing to install";

function refuseGateway(headers: unknown[]): void {
  if (namesTokenHeader(headers)) throw new LeantailError("invalid_input", THROUGH_A_GATEWAY);
}

const claude: Recipe = {
  variables: ["CLAUDE_CONFIG_DIR"],
  fixesBaseUrl: true,
  plan(setting) {
    const [file, command] = ["settings.json", "commands/compress.md"].map((name) =>
      join(claudeFolder(setting), name),
    ) as [string, string];
    const settings = setting.readSettings(file);
    if (settings.disableAllHooks)
      throw new LeantailError(
        "invalid_config",
        `${file} has disableAllHooks, and hooks start the service; use "leantail run claude"`,
      );
    refuseGateway([asObject(settings.env).ANTHROPIC_CUSTOM_HEADERS, setting.env.ANTHROPIC_CUSTOM_HEADERS]);
    const existing = asObject(settings.env).ANTHROPIC_BASE_URL || setting.env.ANTHROPIC_BASE_URL;
    const theirs = asString(asObject(settings.statusLine).command);
    // leantail keeps a copy of each value that it replaces, and must never keep a key.
    const holdsKey = redact(theirs) !== theirs;
    const statusLine: JsonEdit = theirs
      ? { path: ["statusLine", "command"], value: statusLineCommand(theirs) }
      : { path: ["statusLine"], value: { type: "command", command: statusLineCommand("") } };
    const isAllowed = asArray(asObject(settings.permissions).allow).includes("mcp__leantail");
    const { clouds } = findClaudeClouds(setting.env, [settings]);
    const variables = [
      ...clouds.flatMap((cloud) => Object.entries(cloud.variablesFor(setting.cloudUrl(cloud)))),
      // On a cloud this one is not used, until the user leaves the cloud.
      ["ANTHROPIC_BASE_URL", setting.baseUrl("anthropic", existing)],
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
      throw new LeantailError(
        "invalid_config",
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

/** Codex gives an MCP server only the variables that are named, and the service may need these. */
const SERVICE_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"]
  .flatMap((name) => [name, name.toLowerCase()])
  .concat("NODE_EXTRA_CA_CERTS", "LEANTAIL_STORE");

const codex: Recipe = {
  variables: ["CODEX_HOME"],
  fixesBaseUrl: true,
  plan(setting) {
    const file = join(codexFolder(setting), "config.toml");
    const settings = setting.readSettings(file);
    const provider = asString(settings.model_provider) || "openai";
    refuseGateway([asObject(settings.model_providers)[provider]]);
    const builtIn = provider === "openai";
    const existing = builtIn
      ? settings.openai_base_url || setting.env.OPENAI_BASE_URL
      : asObject(asObject(settings.model_providers)[provider]).base_url;
    if (!builtIn && !existing)
      throw new LeantailError(
        "invalid_config",
        `the provider ${provider} has no base_url in ${file}, so leantail cannot route it`,
      );
    const [command, ...args] = hookArguments("start-as-mcp");
    const toml = [
      {
        path: builtIn ? ["openai_base_url"] : ["model_providers", provider, "base_url"],
        value: setting.baseUrl(provider, existing, "/v1"),
      },
      { path: ["mcp_servers", "leantail_service"], value: { command, args, env_vars: SERVICE_VARIABLES } },
    ];
    return {
      files: [
        { file, toml },
        { file: join(codexFolder(setting), "hooks.json"), json: [addHook("Stop", "notices")] },
      ],
      notes: [
        "Codex asks once whether to trust the new hook, which only shows a line for each cut. The MCP server has no tools: it starts the service.",
        "Codex has no /compress, so send ctx:compress as a message.",
      ],
    };
  },
};

/** A file that the agent loads, and that loads leantail's own plugin. Without leantail, it does nothing. */
function pluginFile(agent: AgentName, program: string, exported: string): string {
  const url = JSON.stringify(pathToFileURL(join(programsFolder(), program)));
  return `// Written by "leantail install ${agent}". "leantail uninstall ${agent}" removes it.
${exported} async (host) =>
  (await import(${url}).catch(() => {}))?.installed(host, ${JSON.stringify(hookArguments("connect", agent))}) ?? {};
`;
}

const FOLLOWS_SETTINGS =
  "Your settings stay as they are. Each time that the agent starts, its own base URLs become the upstreams.";

const opencode: Recipe = {
  variables: ["XDG_CONFIG_HOME"],
  fixesBaseUrl: false,
  plan: (setting) => ({
    files: [
      {
        file: join(opencodeFolder(setting), "plugins/leantail.js"),
        content: pluginFile("opencode", "opencode-plugin.js", "export const Leantail ="),
      },
    ],
    notes: [FOLLOWS_SETTINGS],
  }),
};

const pi: Recipe = {
  variables: ["PI_CODING_AGENT_DIR"],
  fixesBaseUrl: false,
  plan: (setting) => ({
    files: [
      {
        file: join(piFolder(setting), "extensions/leantail.js"),
        content: pluginFile("pi", "pi-extension.js", "export default"),
      },
    ],
    notes: [FOLLOWS_SETTINGS],
  }),
};

export const RECIPES = { claude, codex, opencode, pi, openclaw, hermes } satisfies Partial<
  Record<AgentName | "hermes", Recipe>
>;
export type Installable = keyof typeof RECIPES;

export const isInstallable = (name: string): name is Installable => Object.hasOwn(RECIPES, name);
export const needsService = (name: string): boolean => !(isInstallable(name) && RECIPES[name].needsNoService);
