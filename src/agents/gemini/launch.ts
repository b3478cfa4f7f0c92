import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { asObject, asString, isObject, type JsonObject } from "../../base/json.ts";
import { readNetwork } from "../../base/network/network.ts";
import {
  type Env,
  type Invocation,
  type Launcher,
  neverSet,
  readEnvFile,
  readSettings,
  systemPath,
  urlsAmong,
  type Where,
} from "../agent.ts";
import type { Place } from "../install/recipe.ts";
import { namesTokenHeader } from "../run/find-gateway.ts";

const API_KEY = "gemini-api-key";
const VERTEX = "vertex-ai";
const GOOGLE_LOGIN = "oauth-personal";
export const BASE_URLS = { gemini: "GOOGLE_GEMINI_BASE_URL", "gemini-vertex": "GOOGLE_VERTEX_BASE_URL" };
const SYSTEM_FOLDERS: Record<string, string> = {
  darwin: "/Library/Application Support/GeminiCli",
  win32: "C:\\ProgramData\\gemini-cli",
};

const foldersUpFrom = (folder: string): string[] =>
  dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];

export const geminiFolder = ({ env, home }: Place): string => join(env.GEMINI_CLI_HOME || home, ".gemini");

/** Gemini CLI's settings, the weakest first. */
export function readLayers(where: Where): JsonObject[] {
  const { env, cwd } = where;
  const systemFolder = systemPath(env, SYSTEM_FOLDERS[process.platform] ?? "/etc/gemini-cli");
  const system = env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(systemFolder, "settings.json");
  const defaults = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), "system-defaults.json");
  const own = [geminiFolder(where), join(cwd, ".gemini")].map((folder) => join(folder, "settings.json"));
  return [defaults, ...own, system].map((file) => readSettings(file));
}

/** The `.env` files that Gemini CLI may load, the nearest first. Which one it does depends on the folders that it trusts. */
function readEnvFiles({ cwd, home }: Pick<Invocation, "cwd" | "home">): { file: string; variables: Env }[] {
  return [...foldersUpFrom(cwd), home]
    .flatMap((folder) => [join(folder, ".gemini/.env"), join(folder, ".env")])
    .filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile())
    .map((file) => ({ file, variables: readEnvFile(file) }));
}

/** A project's `.env` is left out: one that Gemini CLI does not trust must not choose a proxy for the key. */
function readHomeVariables(where: Pick<Invocation, "cwd" | "home">): Env | undefined {
  const [nearest] = readEnvFiles(where);
  return nearest && [where.home, join(where.home, ".gemini")].includes(dirname(nearest.file))
    ? nearest.variables
    : undefined;
}

/** The login that Gemini CLI takes where the user has chosen none. */
function loginIn(env: Env): string | undefined {
  if (env.GOOGLE_GENAI_USE_GCA === "true") return GOOGLE_LOGIN;
  if (env.GOOGLE_GENAI_USE_VERTEXAI === "true") return VERTEX;
  if (env.GEMINI_API_KEY) return API_KEY;
  return [env.CLOUD_SHELL, env.GEMINI_CLI_USE_COMPUTE_ADC].includes("true") ? GOOGLE_LOGIN : undefined;
}

function isInContainer({ args, env }: Invocation, layers: JsonObject[]): boolean {
  const setting = layers.map(({ tools }) => asObject(tools).sandbox).findLast((value) => value !== undefined);
  const asked = env.GEMINI_SANDBOX || args.some((arg) => /^(-s|--sandbox(=true)?)$/.test(arg)) || setting;
  const sandbox = String((isObject(asked) ? asked.enabled && (asked.command ?? true) : asked) ?? false);
  // On macOS the usual sandbox is no container, and shares the machine's network.
  const usual = process.platform === "darwin" ? "sandbox-exec" : "docker";
  return !/^(0|false|sandbox-exec)$/i.test(/^(1|true)$/i.test(sandbox) ? usual : sandbox);
}

export const findChosenLogin = (layers: JsonObject[]): string | undefined =>
  layers.map(({ security }) => asString(asObject(asObject(security).auth).selectedType)).findLast(Boolean);

/** How Gemini CLI would call its model, and what keeps it from leantail. */
export function readSetUp(given: Invocation) {
  const invocation = { ...given, home: given.env.GEMINI_CLI_HOME || given.home };
  const { env } = invocation;
  const [layers, envFiles] = [readLayers(invocation), readEnvFiles(invocation)];
  const chosen = findChosenLogin(layers);
  const login = chosen ?? loginIn({ ...envFiles[0]?.variables, ...env });
  const provider: keyof typeof BASE_URLS = login === VERTEX ? "gemini-vertex" : "gemini";
  const variable = BASE_URLS[provider];
  // Gemini CLI ignores such a file in a folder that it does not trust. A wrong guess would send the key to the wrong host.
  const inFile = env[variable] ? undefined : envFiles.find(({ variables }) => variables[variable]);
  const obstacles = {
    ofLogin:
      login && login !== API_KEY && login !== VERTEX
        ? 'with a Google login, Gemini CLI calls an API that leantail does not speak; to use leantail, choose "Use Gemini API Key" under /auth'
        : undefined,
    ofFile:
      inFile &&
      `${inFile.file} sets ${variable}, which only "leantail install gemini" follows; for "run", export that variable in your shell`,
    ofSandbox: isInContainer(invocation, layers)
      ? "Gemini CLI's sandbox is a container, which cannot reach leantail"
      : undefined,
  };
  return { chosen, login, provider, variable, obstacles };
}

export const launcher: Launcher = {
  package: "@google/gemini-cli",
  plan(invocation) {
    const { args, env } = invocation;
    const { chosen, login, provider, variable, obstacles } = readSetUp(invocation);
    const obstacle = obstacles.ofLogin ?? obstacles.ofSandbox;
    return {
      baseUrls: urlsAmong([[provider, env[variable]]]),
      callsDirectly: neverSet([["gemini", env[variable]]]),
      network: readNetwork({ ...readHomeVariables(invocation), ...env }, invocation.cwd),
      sendsToken: namesTokenHeader([env.GEMINI_CLI_CUSTOM_HEADERS]),
      // It takes MCP servers only from its settings files.
      takesNoMcp: true,
      upstreamKeys: { [provider]: "gemini" },
      bypass: obstacle
        ? `nothing is cut in this run: ${obstacle}`
        : obstacles.ofFile && `this run adds nothing: ${obstacles.ofFile}`,
      connect({ baseUrl }) {
        const url = baseUrl(provider);
        // With a base URL and no login chosen, Gemini CLI takes itself to be behind a gateway, and refuses to start.
        const keepsLogin = !chosen && login === API_KEY && { GEMINI_CLI_AUTH_OVERRIDE: API_KEY };
        return { args, env: url ? { [variable]: url, ...keepsLogin } : {} };
      },
    };
  },
};
