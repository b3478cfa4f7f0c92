import { asObject, type JsonObject } from "../../base/json.ts";
import { askForWiring } from "../run/ask-for-wiring.ts";
import { namesUrl } from "./names-url.ts";

// opencode loads this in its own process, through the file that `leantail install opencode` writes.

export async function installed({ directory }: { directory: string }, hook: string[]) {
  const { OPENCODE_CONFIG_CONTENT: wired = "{}" } = await askForWiring(hook, directory);
  const ours = asObject(JSON.parse(wired));
  return {
    async config(settings: JsonObject): Promise<void> {
      const providers = { ...asObject(settings.provider) };
      for (const [id, provider] of Object.entries(asObject(ours.provider))) {
        const [own, { baseURL }] = [asObject(providers[id]), asObject(asObject(provider).options)];
        // Only here are all of opencode's settings known, an organisation's too. A URL that the service would lose stays.
        const losesUrl = namesUrl(own) && !String(baseURL).includes("/via/");
        if (String(baseURL).includes("/installed/") && !losesUrl)
          providers[id] = { ...own, options: { ...asObject(own.options), baseURL } };
      }
      settings.provider = providers;
      settings.command = { ...asObject(ours.command), ...asObject(settings.command) };
    },
  };
}
