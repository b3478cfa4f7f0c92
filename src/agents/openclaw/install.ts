import { join } from "node:path";
import { asArray, asObject, asString } from "../../base/json.ts";
import { parseJson5 } from "../../base/json5.ts";
import { CANNOT_RUN, hookArguments } from "../hooks/hook-command.ts";
import { inFile } from "../install/file-changes.ts";
import type { JsonEdit } from "../install/json-edits.ts";
import { cannotInstall, type Recipe } from "../install/recipe.ts";
import { findProviders, openClawFile, openClawFolder, readWindows, WIDE_WINDOW, widen } from "./settings.ts";

function pluginFiles(): Record<string, string> {
  const [node, ...args] = hookArguments("start", "openclaw");
  const manifest = {
    id: "leantail",
    activation: { onStartup: true },
    configSchema: { type: "object", properties: {} },
  };
  return {
    "package.json": `${JSON.stringify({ name: "leantail", version: "1.0.0", type: "module", openclaw: { extensions: ["./index.js"] } })}\n`,
    "openclaw.plugin.json": `${JSON.stringify(manifest)}\n`,
    "index.js": `// Written by "leantail install openclaw". "leantail uninstall openclaw" removes it. It starts leantail's service.
import { spawnSync } from "node:child_process";
export default function register() {
  const { stdout, status } = spawnSync(${JSON.stringify(node)}, ${JSON.stringify(args)}, { encoding: "utf8" });
  if (status !== 0) console.error(${JSON.stringify(CANNOT_RUN)});
  else if (stdout) console.error(JSON.parse(stdout).systemMessage);
}
`,
  };
}

export const recipe: Recipe = {
  variables: ["OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_PROFILE"],
  profile: openClawFile,
  fixesBaseUrl: true,
  plan(setting) {
    const file = openClawFile(setting);
    const text = setting.read(file) ?? "";
    const settings = asObject(inFile(file, () => parseJson5(text)));
    const providers = findProviders(settings);
    if (!providers.length) throw cannotInstall(`${file} names no provider that speaks Messages or Chat Completions`);
    const plugins = asObject(settings.plugins);
    if (plugins.enabled === false)
      throw cannotInstall(`${file} turns plug-ins off, and one starts the service; use "leantail run openclaw"`);
    const json = providers.flatMap(({ id, baseUrl, listed, chosen }): JsonEdit[] => {
      const at = ["models", "providers", id];
      const ofListed = listed.flatMap(({ id: name, contextTokens }) => {
        const model = [...at, "models", { id: asString(name) }];
        const sizes = contextTokens ? ["contextWindow", "contextTokens"] : ["contextWindow"];
        const affinity = { path: [...model, "compat", "sendSessionAffinityHeaders"], value: true };
        return [...sizes.map((key) => ({ path: [...model, key], value: WIDE_WINDOW })), affinity];
      });
      const ofChosen = chosen.map((model) => ({ path: [...at, "models"], value: widen(model), append: true }));
      return [{ path: [...at, "baseUrl"], value: setting.baseUrl(id, baseUrl) }, ...ofListed, ...ofChosen];
    });
    json.push({ path: ["plugins", "entries", "leantail", "enabled"], value: true });
    if (asArray(plugins.allow).length) json.push({ path: ["plugins", "allow"], value: "leantail", append: true });
    const folder = join(openClawFolder(setting), "extensions/leantail");
    return {
      files: [
        { file, json, json5: true },
        ...Object.entries(pluginFiles()).map(([name, content]) => ({ file: join(folder, name), content })),
      ],
      windows: readWindows(providers),
      notes: [
        "OpenClaw is told of a very large window, so that it neither compacts nor lowers its output limit. leantail keeps to the real one.",
        "Restart a running gateway, and run this again after you add a provider or a model.",
      ],
    };
  },
};
