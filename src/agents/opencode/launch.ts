import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import jsonc from "jsonc-parser";
import { asObject, asString, type JsonObject } from "../../base/json.ts";
import { readNetwork } from "../../base/network/network.ts";
import { type Invocation, type Launcher, neverSet, readSettings, readTokens, urlsAmong } from "../agent.ts";
import { namesTokenHeader } from "../run/find-gateway.ts";
import { namesUrl } from "./names-url.ts";

// OpenAI's path is `/openai`, the proxy's alias for `/v1`. With a ChatGPT login, opencode would bypass a `/v1` URL.
const BUILT_IN = [
  { id: "anthropic", path: "/v1", variable: "ANTHROPIC" },
  { id: "openai", path: "/openai", variable: "OPENAI" },
  { id: "openrouter", path: "", variable: "OPENROUTER", url: "https://openrouter.ai/api/v1" },
];

/** opencode compacts once a prompt leaves less of the window than the model's output limit, or than this. */
const MOST_RESERVED_TOKENS = 32_000;

/** Every folder from the repository's root down to the working folder. */
function projectFolders(cwd: string): string[] {
  const top = dirname(cwd) === cwd || existsSync(join(cwd, ".git"));
  return top ? [cwd] : [...projectFolders(dirname(cwd)), cwd];
}

export const opencodeFolder = ({ env, home }: Pick<Invocation, "env" | "home">): string =>
  join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");

export const dataFolder = ({ env, home }: Pick<Invocation, "env" | "home">): string =>
  join(env.XDG_DATA_HOME || join(home, ".local/share"), "opencode");

/** opencode's settings files, in order of precedence: a later file overrides an earlier one. */
function settingsFiles({ env, cwd, home }: Invocation): string[] {
  const inFolder = (folder: string) => ["opencode.json", "opencode.jsonc"].map((name) => join(folder, name));
  const global = opencodeFolder({ env, home });
  const project = projectFolders(cwd);
  const extra = [
    ...[...project, home].map((folder) => join(folder, ".opencode")),
    env.OPENCODE_CONFIG_DIR || [],
  ].flat();
  return [
    join(global, "config.json"),
    inFolder(global),
    env.OPENCODE_CONFIG || [],
    [...project, ...extra].flatMap(inFolder),
  ].flat();
}

export const launcher: Launcher = {
  package: "opencode-ai",
  plan(invocation) {
    const { args, env } = invocation;
    const inline = asObject(jsonc.parse(env.OPENCODE_CONFIG_CONTENT ?? "{}"));
    const layers = [...settingsFiles(invocation).map((file) => readSettings(file)), inline];
    const configured = layers.flatMap(({ provider }) => Object.entries(asObject(provider)));
    const logins = readSettings(join(dataFolder(invocation), "auth.json"));
    // opencode enables every provider that its settings name, so we name only those that the user already uses.
    const inUse = BUILT_IN.filter(
      ({ id, variable }) => env[`${variable}_API_KEY`] || id in logins || configured.some(([name]) => name === id),
    );
    const readBaseUrl = (provider: unknown) =>
      asString(asObject(asObject(provider).options).baseURL).replace(
        /\{env:(\w+)\}/g,
        (_, name: string) => env[name] ?? "",
      );
    const baseUrls = urlsAmong([
      ...inUse.map(({ id, variable, url }): [string, unknown] => [id, url ?? env[`${variable}_BASE_URL`]]),
      ...configured.map(([id, provider]): [string, unknown] => [id, readBaseUrl(provider)]),
    ]);
    // A base URL that only opencode can work out, such as `{file:…}`, is left as it is.
    const opaque = configured.filter(([, provider]) => /\{file:/.test(readBaseUrl(provider))).map(([id]) => id);
    for (const id of opaque) baseUrls.delete(id);
    const points = configured
      .flatMap(([, provider]) => Object.entries(asObject(asObject(provider).models)))
      .flatMap(([id, model]) => {
        const { context, output } = asObject(asObject(model).limit);
        const reserved = Math.min(readTokens(output) ?? Infinity, MOST_RESERVED_TOKENS);
        return typeof context === "number" && context > 0 ? [[id, context - reserved]] : [];
      });
    // A login of this type has opencode fetch more settings from an organisation's server.
    const hasRemoteSettings = Object.values(logins).some((login) => asObject(login).type === "wellknown");
    const mayNameUrl = (id: string) =>
      hasRemoteSettings || env[`${id.toUpperCase()}_BASE_URL`] || namesUrl(configured.filter(([name]) => name === id));
    return {
      baseUrls,
      callsDirectly: neverSet([
        ["anthropic", mayNameUrl("anthropic")],
        ["openai-responses", mayNameUrl("openai")],
      ]),
      settings: { byModel: Object.fromEntries(points) },
      network: readNetwork(env, invocation.cwd),
      sendsToken: namesTokenHeader(configured),
      connect({ baseUrl, mcpUrl }) {
        const provider = { ...asObject(inline.provider) };
        for (const id of new Set([...inUse.map((one) => one.id), ...baseUrls.keys()])) {
          if (opaque.includes(id)) continue;
          const own = asObject(provider[id]);
          const baseURL = baseUrl(id, BUILT_IN.find((one) => one.id === id)?.path);
          if (baseURL) provider[id] = { ...own, options: { ...asObject(own.options), baseURL } };
        }
        const compress = { template: "ctx:compress $ARGUMENTS", description: "compact the context now, with leantail" };
        const settings: JsonObject = {
          ...inline,
          provider,
          mcp: { ...asObject(inline.mcp), ...(mcpUrl && { leantail: { type: "remote", url: mcpUrl, oauth: false } }) },
          command: { compress, ...asObject(inline.command) },
        };
        return { args, env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(settings) } };
      },
    };
  },
};
