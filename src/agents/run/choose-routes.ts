import { resolve } from "node:path";
import { defaultStore } from "../../base/config/home.ts";
import type { Config } from "../../base/config/schema.ts";
import { endingIn } from "../../base/http.ts";
import { isLoopback } from "../../base/network/is-loopback.ts";
import { askForUpstream, findRunningProxy } from "../../serve/proxy/announce.ts";
import { isFile } from "../../store/open-store.ts";
import type { Plan, Wiring } from "../agent.ts";
import { withoutService } from "../service/service-urls.ts";
import { hasToken, isLeantail } from "./find-gateway.ts";

export interface Routes {
  store: string;
  upstream?: string;
  /** The agent's own base URLs, by provider. */
  via: Map<string, string>;
}

/**
 * A run always has a proxy of its own, so that no other process can end it. Beside a running `leantail serve` it uses the
 * same store, and the same upstream where that is safe.
 */
export async function chooseRoutes({ upstream, store }: Partial<Omit<Routes, "via">>, plan: Plan): Promise<Routes> {
  const baseUrls = withoutService(plan.baseUrls);
  const found = upstream || store || process.env.LEANTAIL_STORE ? undefined : await findRunningProxy();
  const running = found?.store ? found : undefined;
  // With a tenant's token, that proxy may be what signs for the agent's cloud.
  const isReplaced = (url: string) =>
    running && sameServer(url, running.url) && !(plan.clouds?.length && hasToken(url));
  const via = new Map([...baseUrls].filter(([, url]) => !isReplaced(url)));
  const named = via.size < baseUrls.size;
  // An upstream that was meant for Anthropic or OpenAI says nothing of where a cloud's or Gemini's requests should go.
  const shares = running && (named || !(via.size || running.redirects || plan.upstreamKeys));
  const location = running?.store ?? store ?? defaultStore();
  return {
    store: isFile(location) ? resolve(location) : location,
    upstream: shares ? await askForUpstream(running) : upstream,
    via: upstream ? redirect(via, upstream) : via,
  };
}

const USUAL_KEYS: NonNullable<Plan["upstreamKeys"]> = {
  anthropic: "anthropic",
  openai: "openai-responses",
  chat: "openai-chat",
};

/** Where the routes lead to another leantail, the base URLs that take the agent straight there. */
export async function findGateway(
  { via, upstream }: Routes,
  { plan, upstreams }: { plan: Plan; upstreams: Config["upstreams"] },
): Promise<Wiring["baseUrl"] | undefined> {
  const keys = plan.upstreamKeys ?? USUAL_KEYS;
  const origins = via.size
    ? [...via.values()]
    : upstream
      ? [upstream]
      : Object.values(keys).map((key) => upstreams[key]);
  const found = await Promise.all(origins.map((url) => url && (plan.sendsToken || isLeantail(url))));
  if (!found.some(Boolean)) return undefined;
  return (provider, path) => {
    const origin = upstream ?? upstreams[keys[provider] ?? "openai-responses"];
    return via.get(provider) ?? (origin && endingIn(origin, path ? "/v1" : ""));
  };
}

function sameServer(one: string, other: string): boolean {
  const [a, b] = [new URL(one), new URL(other)];
  return a.port === b.port && isLoopback(a.hostname) && isLoopback(b.hostname);
}

/** `--upstream` beats the agent's own base URLs. Each keeps its `/v1`, which the agent then leaves out of its paths. */
function redirect(via: Map<string, string>, upstream: string): Map<string, string> {
  return new Map([...via].map(([name, url]) => [name, /\/v1\/?$/.test(url) ? endingIn(upstream, "/v1") : upstream]));
}
