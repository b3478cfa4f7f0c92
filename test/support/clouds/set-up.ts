import { parseConfig } from "../../../src/base/config/parse-config.ts";
import { readStats } from "../../../src/engine/stats/read-stats.ts";
import { FORMATS } from "../../../src/formats/index.ts";
import { CLOUD_NAMES } from "../../../src/formats/providers/clouds.ts";
import { handlesIn, textOf } from "../payloads.ts";
import { history, proxied } from "../proxy.ts";
import { CLOUD_KEY, startCloud } from "./cloud.ts";

export const BEARER = { authorization: `Bearer ${CLOUD_KEY}` };

/** A proxy in this process, whose upstream for the cloud is a scripted one. All other upstreams are `provider`. */
export async function behindProxy(name, { config, proxy: more, cloud: running, ...options } = {}) {
  const cloud = running ?? (await startCloud(name, options));
  const keys = [...FORMATS, ...CLOUD_NAMES];
  const upstreamsAt = ({ url }) => ({ ...Object.fromEntries(keys.map((key) => [key, url])), [name]: cloud.base });
  const proxy = await proxied({
    config: (provider) => ({ ...config, upstreams: upstreamsAt(provider) }),
    upstream: undefined,
    ...more,
  });
  const stats = () => readStats({ store: proxy.store, config: parseConfig(config ?? {}).config }, {});
  return { ...proxy, cloud, stats };
}

/** It stands in the middle of the oldest result of a `history`. */
export const EVICTED_LINE = "step 0 line 60 of";

/** A script that recalls the oldest placeholder, and then answers. */
export function recalling(call) {
  const [handle] = handlesIn(textOf(call));
  if (!handle) return { text: "Nothing to recall." };
  return textOf(call).includes(EVICTED_LINE)
    ? { text: "Recalled." }
    : { calls: [{ tool: "session_recall", input: { handle } }] };
}

/** The body of an InvokeModel request with `turns` of heavy history. */
export const invokeBody = (turns, fields) => ({
  ...history("anthropic", turns, fields),
  model: undefined,
  anthropic_version: "bedrock-2023-05-31",
});

export const invokePath = (action, model = "us.anthropic.claude-sonnet-4-6") => `/model/${model}/${action}`;
