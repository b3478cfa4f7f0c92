import { join } from "node:path";
import { asObject, asString, type JsonObject } from "../../base/json.ts";
import { type Network, readNetwork } from "../../base/network/network.ts";
import {
  type Env,
  type Invocation,
  type Launcher,
  neverSet,
  readEnvFile,
  readSettings,
  readTokens,
  systemPath,
  takeFlag,
  urlsAmong,
} from "../agent.ts";
import { tryParseToml } from "../install/toml-edits.ts";
import { namesTokenHeader } from "../run/find-gateway.ts";

const CONFIG_FLAGS = ["-c", "--config"];

/** Parses the argument of `-c key=value` as Codex does: a value that is not valid TOML is taken as a string. */
function parseOverride(given: string): JsonObject {
  const [key, ...value] = given.split("=");
  return tryParseToml(given) ?? tryParseToml(`${key}=${JSON.stringify(value.join("=").trim())}`) ?? {};
}

export const codexFolder = ({ env, home }: Pick<Invocation, "env" | "home">): string =>
  env.CODEX_HOME || join(home, ".codex");

export const readCodexNetwork = (env: Env, cwd: string): Network =>
  readNetwork({ ...env, SSL_CERT_FILE: env.CODEX_CA_CERTIFICATE || env.SSL_CERT_FILE }, cwd);

export const launcher: Launcher = {
  package: "@openai/codex",
  plan({ args, env, cwd, home }) {
    const folder = codexFolder({ env, home });
    const main = readSettings(join(folder, "config.toml"), tryParseToml);
    const overrides = takeFlag(args, CONFIG_FLAGS).values.map(parseOverride);
    const profile = takeFlag(args, ["-p", "--profile"]).values.at(-1) ?? asString(main.profile);
    const profiled = profile
      ? [asObject(asObject(main.profiles)[profile]), readSettings(join(folder, `${profile}.config.toml`), tryParseToml)]
      : [];
    const system = readSettings(systemPath(env, "/etc/codex/config.toml"), tryParseToml);
    const layers = [{ openai_base_url: env.OPENAI_BASE_URL }, system, main, ...profiled, ...overrides];

    const provider = asString(layers.map((layer) => asObject(layer).model_provider).findLast(Boolean)) || "openai";
    const builtIn = provider === "openai";
    const urlIn = (layer: JsonObject) =>
      builtIn ? layer.openai_base_url : asObject(asObject(layer.model_providers)[provider]).base_url;
    const baseUrls = urlsAmong(layers.map((layer) => [provider, urlIn(layer)]));
    const size = (key: string) => layers.map((layer) => readTokens(asObject(layer)[key])).findLast(Boolean);
    return {
      baseUrls,
      callsDirectly: neverSet(layers.map((layer) => ["openai-responses", !builtIn || urlIn(layer)])),
      settings: { window: size("model_context_window"), tokens: size("model_auto_compact_token_limit") },
      network: readCodexNetwork({ ...env, ...readEnvFile(join(folder, ".env")) }, cwd),
      sendsToken: namesTokenHeader(layers.map((layer) => asObject(asObject(layer).model_providers)[provider])),
      connect({ baseUrl, mcpUrl }) {
        const key = builtIn ? "openai_base_url" : `model_providers.${provider}.base_url`;
        const url = baseUrl(provider, "/v1");
        const ours = {
          // A provider that Codex has built in, such as ollama, has an address that only Codex knows.
          ...((builtIn || baseUrls.size) && url && { [key]: url }),
          ...(mcpUrl && {
            "mcp_servers.leantail.url": mcpUrl,
            "mcp_servers.leantail.omit_tools_from": ["deferred", "code_mode"],
          }),
        };
        // Codex uses the last -c for a key, so ours follow the user's. All of them must come before the subcommand.
        const { values, rest } = takeFlag(args, CONFIG_FLAGS);
        const settings = [
          ...values,
          ...Object.entries(ours).map(([name, value]) => `${name}=${JSON.stringify(value)}`),
        ];
        return { args: [...settings.flatMap((setting) => ["-c", setting]), ...rest], env: {} };
      },
    };
  },
};
