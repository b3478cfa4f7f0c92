import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { asObject, asObjects, asString } from "../../base/json.ts";
import { readNetwork } from "../../base/network/network.ts";
import { type Invocation, type Launcher, neverSet, readSettings, readTokens, urlsAmong } from "../agent.ts";
import { namesTokenHeader } from "../run/find-gateway.ts";
import type { PiWiring } from "./extension.ts";

const BUILT_IN: Record<string, string> = { anthropic: "", openai: "/v1", "openai-codex": "" };
// These subcommands of pi call no model and accept no flag in front of them, so their arguments are left unchanged.
const SUBCOMMANDS = ["install", "remove", "uninstall", "update", "list", "config"];
/** pi gives this window to a model of the user's that names none, and compacts this far below the window. */
const [USUAL_WINDOW, RESERVED_TOKENS] = [128_000, 16_384];

export const piFolder = ({ env, home }: Pick<Invocation, "env" | "home">): string =>
  env.PI_CODING_AGENT_DIR || join(home, ".pi/agent");

export const launcher: Launcher = {
  package: "@earendil-works/pi-coding-agent",
  plan({ args, env, cwd, home }) {
    const { providers } = readSettings(join(piFolder({ env, home }), "models.json"));
    const baseUrls = urlsAmong(
      Object.entries(asObject(providers)).map(([id, provider]) => [id, asObject(provider).baseUrl]),
    );
    const points = Object.values(asObject(providers))
      .flatMap((provider) => asObjects(asObject(provider).models))
      .map(({ id, contextWindow }) => [asString(id), (readTokens(contextWindow) ?? USUAL_WINDOW) - RESERVED_TOKENS]);
    const namesUrl = (...ids: string[]) => /"baseUrl"/.test(JSON.stringify(ids.map((id) => asObject(providers)[id])));
    return {
      baseUrls,
      callsDirectly: neverSet([
        ["anthropic", namesUrl("anthropic")],
        ["openai-responses", namesUrl("openai", "openai-codex")],
      ]),
      settings: { byModel: Object.fromEntries(points) },
      network: readNetwork(env, cwd),
      sendsToken: namesTokenHeader([providers]),
      connect({ baseUrl, mcpUrl, tools = [] }) {
        if (SUBCOMMANDS.includes(args[0] ?? "")) return { args, env: {} };
        const ids = new Set([...Object.keys(BUILT_IN), ...baseUrls.keys()]);
        const wiring: PiWiring = {
          baseUrls: [...urlsAmong([...ids].map((id) => [id, baseUrl(id, BUILT_IN[id])]))],
          mcpUrl,
          tools,
        };
        const extension = fileURLToPath(new URL("pi-extension.js", import.meta.url));
        return { args: ["-e", extension, ...args], env: { LEANTAIL_PI: JSON.stringify(wiring) } };
      },
    };
  },
};
