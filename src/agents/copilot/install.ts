import { join } from "node:path";
import { hookEntry } from "../hooks/hook-command.ts";
import { inFile } from "../install/file-changes.ts";
import { checkJsonWithComments } from "../install/json-edits.ts";
import { asJsonFile, cannotInstall, type Recipe, refuseGateway } from "../install/recipe.ts";
import { listProviders, providersFile } from "./providers.ts";
import { copilotFolder } from "./session.ts";

export const recipe: Recipe = {
  variables: ["COPILOT_HOME", "COPILOT_PROVIDERS_CONFIG"],
  profile: copilotFolder,
  fixesBaseUrl: true,
  plan(setting) {
    const [folder, file] = [copilotFolder(setting), providersFile(setting)];
    inFile(file, () => checkJsonWithComments(setting.read(file)?.trim() || "{}"));
    const saved = setting.readSettings(file);
    const providers = listProviders(saved);
    if (!providers.length)
      throw cannotInstall(
        `${file} names no provider, and no other setting can route Copilot CLI; with COPILOT_PROVIDER_BASE_URL, use "leantail run copilot"`,
      );
    if (["settings.json", "config.json"].some((name) => setting.readSettings(join(folder, name)).disableAllHooks))
      throw cannotInstall('Copilot CLI has disableAllHooks, and hooks start the service; use "leantail run copilot"');
    refuseGateway([saved.providers]);
    const json = providers.map(({ name, baseUrl }) => ({
      path: ["providers", { name }, "baseUrl"],
      value: setting.baseUrl(name, baseUrl, /\/v1\/?$/.test(baseUrl) ? "/v1" : undefined),
    }));
    // Its session starts with the first prompt, so one hook is enough.
    const hooks = { UserPromptSubmit: [hookEntry("before-prompt", "copilot")] };
    return {
      files: [
        { file, json },
        { file: join(folder, "hooks/leantail.json"), content: asJsonFile({ hooks }) },
      ],
      notes: [
        "GitHub's own models are not routed. Copilot takes these providers for local ones now, and may start on one of GitHub's models unless you have chosen yours with /model.",
        "Run this again after you add a provider. Copilot has no /compress, so send ctx:compress as a message.",
      ],
    };
  },
};
