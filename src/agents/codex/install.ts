import { join } from "node:path";
import { asObject, asString } from "../../base/json.ts";
import { NETWORK_VARIABLES } from "../../base/network/network.ts";
import { hookArguments } from "../hooks/hook-command.ts";
import { addHook, cannotInstall, type Recipe, refuseGateway } from "../install/recipe.ts";
import { codexFolder } from "./launch.ts";

/** Codex gives an MCP server only the variables that are named, and the service may need these. */
const SERVICE_VARIABLES = [...NETWORK_VARIABLES, "CODEX_CA_CERTIFICATE", "CODEX_HOME", "LEANTAIL_STORE"];

export const recipe: Recipe = {
  variables: ["CODEX_HOME"],
  profile: codexFolder,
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
      throw cannotInstall(`the provider ${provider} has no base_url in ${file}, so leantail cannot route it`);
    const [command, ...args] = hookArguments("start-as-mcp", "codex");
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
