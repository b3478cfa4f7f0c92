import { existsSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { LeantailError } from "../../base/errors.ts";
import { parseJson5 } from "../../base/json5.ts";
import { readNetwork } from "../../base/network/network.ts";
import { type Launcher, neverSet, readEnvFile, readSettings, takeFlag, urlsAmong } from "../agent.ts";
import { namesTokenHeader } from "../run/find-gateway.ts";
import { findProviders, openClawFile, type RoutedProvider, readWindows, widen } from "./settings.ts";

export const launcher: Launcher = {
  package: "openclaw",
  plan({ args, env, cwd, home }) {
    const profile = takeFlag(args, ["--profile"]).values.at(-1) ?? env.OPENCLAW_PROFILE;
    const file = openClawFile({ env: { ...env, OPENCLAW_PROFILE: profile }, home });
    const settings = readSettings(file, parseJson5);
    const providers = findProviders(settings);
    return {
      baseUrls: urlsAmong(providers.map(({ id, baseUrl }) => [id, baseUrl])),
      callsDirectly: neverSet(
        providers
          .filter(({ id }) => id === "anthropic")
          .map((one) => ["anthropic", one.baseUrl ?? env.ANTHROPIC_BASE_URL]),
      ),
      settings: { windows: readWindows(providers) },
      network: readNetwork({ ...readEnvFile(join(dirname(file), ".env")), ...env }, cwd),
      sendsToken: namesTokenHeader([settings.models]),
      takesNoMcp: true,
      connect({ baseUrl, folder }) {
        if (!existsSync(file)) throw new LeantailError("not_found", `there is no ${file}; set OpenClaw up first`);
        const write = (name: string, more: object, describe: (provider: RoutedProvider) => object) => {
          const models = { providers: Object.fromEntries(providers.map((one) => [one.id, describe(one)])) };
          writeFileSync(join(folder, name), JSON.stringify({ ...more, models }), { mode: 0o600 });
          return join(folder, name);
        };
        // The user's file is included and never copied, as it holds keys. So may a model's headers. Lists are joined, and
        // the first entry for a model counts, so ours come first.
        const models = write("models.json", {}, ({ listed, chosen }) => ({
          models: [...listed, ...chosen].filter(({ headers }) => !headers).map(widen),
        }));
        const root = write("openclaw.json", { $include: [models, file] }, ({ id }) => ({ baseUrl: baseUrl(id) }));
        const roots = [dirname(file), env.OPENCLAW_INCLUDE_ROOTS].filter(Boolean).join(delimiter);
        return {
          args,
          env: { OPENCLAW_CONFIG_PATH: root, OPENCLAW_INCLUDE_ROOTS: roots, OPENCLAW_CONFIG_READONLY: "1" },
        };
      },
    };
  },
};
