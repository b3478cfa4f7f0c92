import { expect, test } from "vitest";
import { parseConfig } from "../../base/config/parse-config.ts";
import { regionOfHost } from "../aws/sign.ts";
import { checkSigningFor } from "../relay/check-destination.ts";
import { matchRoute } from "../relay/route.ts";
import { upstreamUrl } from "./find-upstream.ts";

const RUN = "/r/0123456789abcdef";
const CHATGPT = { "chatgpt-account-id": "a" };

// This only works out where a request would go. Nothing is sent.
async function urlFor(path, { headers, upstreams, ...proxy } = {}) {
  const request = new Request(`http://127.0.0.1${path}`, { method: "POST", headers });
  const { config } = parseConfig({ upstreams });
  return (await upstreamUrl({ config: () => config, ...proxy }, matchRoute(request), request.headers)).href;
}

test.each([
  ["/v1/messages?beta=true", {}, "https://api.anthropic.com/v1/messages?beta=true"],
  ["/v1/chat/completions", {}, "https://api.openai.com/v1/chat/completions"],
  ["/v1/models", { headers: { "anthropic-version": "2023-06-01" } }, "https://api.anthropic.com/v1/models"],
  ["/v1/models", {}, "https://api.openai.com/v1/models"],
  [`${RUN}/openai/responses`, {}, "https://api.openai.com/v1/responses"],
  [`${RUN}/v1/responses`, { headers: CHATGPT }, "https://chatgpt.com/backend-api/codex/responses"],
  [`${RUN}/codex/responses`, { headers: CHATGPT }, "https://chatgpt.com/backend-api/codex/responses"],
  [
    "/v1/chat/completions",
    { upstreams: { "openai-chat": "https://openrouter.ai/api/v1/" } },
    "https://openrouter.ai/api/v1/chat/completions",
  ],
  [
    "/v1/messages",
    { upstreams: { "openai-chat": "https://openrouter.ai/api" } },
    "https://api.anthropic.com/v1/messages",
  ],
  [
    "/v1/messages?a=1",
    { upstream: "http://gateway.example/llm?team=x" },
    "http://gateway.example/llm/v1/messages?team=x&a=1",
  ],
  [
    "//other.example/v1/messages",
    { upstream: "http://gateway.example" },
    "http://gateway.example//other.example/v1/messages",
  ],
  [
    `${RUN}/via/mine/responses`,
    { via: new Map([["mine", "http://mine.example/v1"]]) },
    "http://mine.example/v1/responses",
  ],
])("%s with %j goes to %s", async (path, options, url) => {
  expect(await urlFor(path, options)).toBe(url);
});

test("a request cannot name an upstream that the proxy was not given", async () => {
  await expect(urlFor(`${RUN}/via/other.example/v1/messages`)).rejects.toThrow("no upstream of that name");
});

test.each([
  ["/api/paas/v4", "/api/paas/v4/chat/completions"],
  ["/api/v3/", "/api/v3/chat/completions"],
  ["/v1beta/openai", "/v1beta/openai/chat/completions"],
  ["/v1/openai/", "/v1/openai/chat/completions"],
  ["/openai", "/openai/v1/chat/completions"],
  ["/v1/account/gateway/anthropic", "/v1/account/gateway/anthropic/v1/chat/completions"],
])("a base that ends in %s gives %s", async (base, path) => {
  expect(await urlFor("/v1/chat/completions", { upstream: `http://gateway.example${base}` })).toBe(
    `http://gateway.example${path}`,
  );
});

const bearer = (key) => ({ authorization: `Bearer ${key}` });
const GATEWAY = { "openai-chat": "http://gateway.example", anthropic: "http://gateway.example" };

test.each([
  ["/v1/chat/completions", bearer("AIzaDummy"), "Google"],
  ["/v1/chat/completions", bearer("sk-or-v1-dummy"), "OpenRouter"],
  ["/v1/embeddings", bearer("gsk_dummy"), "Groq"],
  ["/v1/chat/completions", bearer("sk-ant-dummy"), "Anthropic"],
  ["/v1/messages", { "x-api-key": "sk-proj-dummy" }, "OpenAI"],
  ["/v1/messages", { authorization: "AWS4-HMAC-SHA256 Credential=dummy" }, "Amazon Bedrock"],
  ["/openai/v1/chat/completions", { "api-key": "dummy" }, "Azure"],
])("%s with %j is kept from the usual provider, and goes to a gateway that is set", async (path, headers, issuer) => {
  await expect(urlFor(path, { headers })).rejects.toThrow(`a key of ${issuer}'s`);
  expect(await urlFor(path, { headers, upstreams: GATEWAY })).toBe(`http://gateway.example${path}`);
});

test("a key goes to the provider that issued it, and to no other that is set", async () => {
  const upstreams = { "openai-chat": "https://openrouter.ai/api" };
  expect(await urlFor("/v1/models", { headers: bearer("sk-or-v1-dummy"), upstreams })).toContain("openrouter.ai");
  await expect(urlFor("/v1/models", { headers: bearer("sk-proj-dummy"), upstreams })).rejects.toThrow(
    "not sent to OpenRouter",
  );
  expect(await urlFor("/v1/models", { headers: bearer("sk-ant-dummy"), upstreams })).toContain("api.anthropic.com");
});

const IN_PARIS = { awsRegion: async () => "eu-west-3" };
const onVertex = (location) => `/projects/p/locations/${location}/publishers/anthropic/models/m:rawPredict`;
const DEPLOYMENT = "/openai/deployments/mine/chat/completions";

test.each([
  [`${RUN}/cloud/bedrock/model/m/invoke`, IN_PARIS, "https://bedrock-runtime.eu-west-3.amazonaws.com/model/m/invoke"],
  [`${RUN}/cloud/bedrock/inference-profiles`, IN_PARIS, "https://bedrock.eu-west-3.amazonaws.com/inference-profiles"],
  [`${RUN}/cloud/mantle/v1/messages`, IN_PARIS, "https://bedrock-mantle.eu-west-3.api.aws/anthropic/v1/messages"],
  [`${RUN}/cloud/anthropic-aws/v1/messages`, IN_PARIS, "https://aws-external-anthropic.eu-west-3.api.aws/v1/messages"],
  [`/v1${onVertex("us-east5")}`, {}, `https://us-east5-aiplatform.googleapis.com/v1${onVertex("us-east5")}`],
  [onVertex("global"), {}, `https://aiplatform.googleapis.com/v1${onVertex("global")}`],
  [onVertex("eu"), { upstreams: GATEWAY }, `https://aiplatform.eu.rep.googleapis.com/v1${onVertex("eu")}`],
  [DEPLOYMENT, { upstreams: GATEWAY }, `http://gateway.example${DEPLOYMENT}`],
  [
    `${RUN}/cloud/azure/openai/v1/responses`,
    { upstreams: { azure: "http://a.example" } },
    "http://a.example/openai/v1/responses",
  ],
])("a cloud's %s with %j goes to %s", async (path, options, url) => {
  expect(await urlFor(path, options)).toBe(url);
});

test.each([
  ["/model/m/invoke", "bedrock"],
  ["/cloud/foundry/v1/messages", "foundry"],
  [onVertex("other.example%23"), "vertex"],
  [DEPLOYMENT, "azure"],
])("%s goes to no other provider, and names the setting that it needs", async (path, cloud) => {
  await expect(urlFor(path, { upstreams: { anthropic: GATEWAY.anthropic } })).rejects.toThrow(`set upstreams.${cloud}`);
});

test("a signature is for the region of its host, and for no other provider", () => {
  const hosts = ["bedrock-runtime.us-gov-west-1.amazonaws.com", "vpce-1.bedrock-runtime.eu-west-3.vpce.amazonaws.com"];
  const urls = [...hosts, "bedrock-mantle.us-east-1.api.aws", "gateway.example"].map(
    (host) => new URL(`https://${host}`),
  );
  expect(urls.map(regionOfHost)).toEqual(["us-gov-west-1", "eu-west-3", "us-east-1", undefined]);
  for (const url of urls) checkSigningFor(url);
  expect(() => checkSigningFor(new URL("https://api.anthropic.com"))).toThrow("not signed and sent to Anthropic");
});
