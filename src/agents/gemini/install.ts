import { join } from "node:path";
import { refuse } from "../../base/errors.ts";
import { asObject, asObjects, type JsonObject } from "../../base/json.ts";
import { vertexOrigin } from "../../formats/providers/vertex-origin.ts";
import type { Where } from "../agent.ts";
import { hookEntry } from "../hooks/hook-command.ts";
import { asJsonFile, cannotInstall, type Recipe, refuseGateway } from "../install/recipe.ts";
import { BASE_URLS, findChosenLogin, geminiFolder, readLayers, readSetUp } from "./launch.ts";

// Gemini CLI loads only the nearest `.env`, and takes a base URL from it only in a folder that it trusts. So the service's
// URL goes into an override of the model's settings, which holds everywhere. Gemini CLI fills in the variables there once
// it has loaded its `.env`, and so each request says where it would have gone.

const ID = "leantail";
const HEADERS = {
  [BASE_URLS.gemini]: "x-leantail-gemini-url",
  [BASE_URLS["gemini-vertex"]]: "x-leantail-vertex-url",
  GOOGLE_CLOUD_LOCATION: "x-leantail-vertex-location",
};
const filledIn = (variable: string) => `\${${variable}:-}`;

const override = (baseUrl: string) => ({
  id: ID,
  // With either variable this matches nothing: a sandbox cannot reach the service, and a run has its own proxy.
  match: { overrideScope: `core${filledIn("SANDBOX")}${filledIn("LEANTAIL_RUN")}` },
  modelConfig: {
    generateContentConfig: {
      httpOptions: {
        baseUrl,
        headers: Object.fromEntries(Object.entries(HEADERS).map(([variable, name]) => [name, filledIn(variable)])),
      },
    },
  },
});

function readOwnUrl(path: string, headers: Headers): string | undefined {
  const read = (variable: string) => headers.get(HEADERS[variable] ?? "") || undefined;
  if (!/\/(publishers|projects)\//.test(path)) return read(BASE_URLS.gemini);
  // With an API key the path names no location, but Gemini CLI still keeps to the hosts of these two.
  const location = ["us", "eu"].find((one) => one === read("GOOGLE_CLOUD_LOCATION"));
  return read(BASE_URLS["gemini-vertex"]) ?? (location && vertexOrigin(`/projects/-/locations/${location}/`));
}

/** Whether the override is in force. A later layer's list replaces an earlier one's. */
export const hasOverride = (layers: JsonObject[]): boolean =>
  asObjects(layers.map(({ modelConfigs }) => asObject(modelConfigs).customOverrides).findLast(Boolean)).some(
    ({ id }) => id === ID,
  );

/** A base URL that is in no variable. The override would replace it, and no request would name it. */
function findHiddenUrl(layers: JsonObject[], { env }: Pick<Where, "env">): string | undefined {
  const theirs = JSON.stringify(
    layers.map(({ modelConfigs }) => modelConfigs),
    (_, value) => (asObject(value).id === ID ? undefined : value),
  );
  if (theirs.includes('"baseUrl":')) return "modelConfigs in Gemini CLI's settings has a baseUrl of your own";
  return findChosenLogin(layers) === "gateway" && !env[BASE_URLS.gemini]
    ? "your editor gives Gemini CLI a gateway of its own"
    : undefined;
}

/** Gemini CLI takes a hook that cannot run for a refusal, and in a sandbox leantail's programs are missing. */
function hookOutsideSandbox(...words: Parameters<typeof hookEntry>) {
  const guard = process.platform === "win32" ? "" : "printenv SANDBOX >/dev/null || ";
  return [{ hooks: hookEntry(...words).hooks.map((hook) => ({ ...hook, name: ID, command: guard + hook.command })) }];
}

export const recipe: Recipe = {
  variables: ["GEMINI_CLI_HOME"],
  profile: geminiFolder,
  fixesBaseUrl: false,
  readOwnUrl,
  findConflict(where) {
    const layers = readLayers(where);
    const hidden = hasOverride(layers) ? findHiddenUrl(layers, where) : undefined;
    return (
      hidden &&
      `${hidden}, which the service cannot follow; set ${BASE_URLS.gemini} in its place, or run "leantail uninstall gemini"`
    );
  },
  plan(setting) {
    const folder = geminiFolder(setting);
    const file = join(folder, "settings.json");
    const everywhere = { ...setting, cwd: join(folder, ".."), args: [] };
    const layers = readLayers(everywhere);
    const hidden = findHiddenUrl(layers, setting);
    if (hidden) throw cannotInstall(`${hidden}, which leantail cannot follow; set ${BASE_URLS.gemini} in its place`);
    const { ofLogin, ofSandbox } = readSetUp(everywhere).obstacles;
    const obstacle = ofLogin ?? ofSandbox;
    if (obstacle) throw refuse(obstacle);
    if (layers.map(({ hooksConfig }) => asObject(hooksConfig).enabled).findLast((one) => one !== undefined) === false)
      throw cannotInstall('Gemini CLI has its hooks off, and hooks start the service; use "leantail run gemini"');
    refuseGateway([setting.env.GEMINI_CLI_CUSTOM_HEADERS]);
    const value = override(setting.baseUrl("gemini", undefined));
    // An extension's hooks run in any folder, and those in the settings only in a trusted one.
    const extension = join(folder, "extensions", ID);
    const hooks = {
      SessionStart: hookOutsideSandbox("start", "gemini"),
      BeforeAgent: hookOutsideSandbox("before-prompt", "gemini"),
    };
    return {
      files: [
        { file, json: [{ path: ["modelConfigs", "customOverrides"], value, append: true }] },
        { file: join(extension, "gemini-extension.json"), content: asJsonFile({ name: ID, version: "1.0.0" }) },
        { file: join(extension, "hooks/hooks.json"), content: asJsonFile({ hooks }) },
      ],
      notes: [
        `Wherever Gemini CLI has ${Object.values(BASE_URLS).join(" or ")}, from your shell or from a .env file, they go on to that instead.`,
        "/compress is Gemini CLI's own command, so send ctx:compress as a message.",
      ],
    };
  },
};
