import { readNetwork } from "../../base/network/network.ts";
import { type Launcher, readSettings, readTokens, urlsAmong } from "../agent.ts";
import { namesTokenHeader } from "../run/find-gateway.ts";
import { listProviders, providersFile, readCompactionPoints, toUpstream } from "./providers.ts";
import { nameSession } from "./session.ts";

const ON_GITHUB =
  "nothing is cut in this run: Copilot CLI cannot be routed while it uses GitHub's models; to use leantail, set COPILOT_PROVIDER_BASE_URL";
const IN_FILE =
  'this run adds nothing: it routes only COPILOT_PROVIDER_BASE_URL, and "leantail install copilot" routes providers.json';

export const launcher: Launcher = {
  package: "@github/copilot",
  plan(invocation) {
    const { env } = invocation;
    const provider = env.COPILOT_PROVIDER_TYPE || "openai";
    const headers = env.COPILOT_PROVIDER_HEADERS ?? "";
    const exported = urlsAmong([[provider, toUpstream(provider, env.COPILOT_PROVIDER_BASE_URL)]]);
    const saved = exported.size ? {} : readSettings(providersFile(invocation));
    const listed = urlsAmong(listProviders(saved).map(({ name, baseUrl }) => [name, baseUrl]));
    return {
      baseUrls: exported.size ? exported : listed,
      settings: { window: readTokens(env.COPILOT_PROVIDER_MAX_PROMPT_TOKENS), byModel: readCompactionPoints(saved) },
      network: readNetwork(env, invocation.cwd),
      sendsToken: namesTokenHeader(headers),
      bypass: exported.size ? undefined : listed.size ? IN_FILE : ON_GITHUB,
      connect({ baseUrl, mcpUrl }) {
        const { id, args } = /x-leantail-session/i.test(headers) ? { args: invocation.args } : nameSession(invocation);
        const mcpServers = { leantail: { type: "http", url: mcpUrl, tools: ["*"], deferTools: "never" } };
        const recall = [`--additional-mcp-config=${JSON.stringify({ mcpServers })}`, "--allow-tool=leantail"];
        return {
          args: [...(mcpUrl ? recall : []), ...args],
          env: {
            COPILOT_PROVIDER_BASE_URL: baseUrl(provider),
            // The proxy takes no WebSocket.
            COPILOT_PROVIDER_TRANSPORT: "http",
            ...(id && { COPILOT_PROVIDER_HEADERS: `${headers}\nx-leantail-session: ${id}`.trim() }),
          },
        };
      },
    };
  },
};
