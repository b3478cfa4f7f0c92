import { type Agent, fixedByAdministrator, readSettings, systemPath } from "../agent.ts";
import { tryParseToml } from "../install/toml-edits.ts";
import { recipe } from "./install.ts";
import { codexFolder, launcher, readCodexNetwork } from "./launch.ts";
import { reader } from "./log.ts";

export const codex = {
  ...launcher,
  recipe,
  readNetwork: readCodexNetwork,
  economies: { disableServer: (server) => `add enabled = false under [mcp_servers.${server}] in ~/.codex/config.toml` },
  logs: {
    format: "codex",
    readers: [reader],
    places: (where) => [{ folder: codexFolder(where), patterns: ["{sessions,archived_sessions}/**/*.jsonl"] }],
  },
  findBypasses({ env }) {
    const file = systemPath(env, "/etc/codex/managed_config.toml");
    const managed = readSettings(file, tryParseToml);
    return managed.openai_base_url || managed.model_provider ? [fixedByAdministrator(file, "codex")] : [];
  },
} satisfies Agent;
