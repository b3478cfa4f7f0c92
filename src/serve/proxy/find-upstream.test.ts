import { expect, test } from "vitest";
import { parseConfig } from "../../base/config/parse-config.ts";
import { regionOfHost } from "../aws/sign.ts";
import { checkSigningFor } from "../relay/check-destination.ts";
import { matchRoute } from "../relay/route.ts";
import { upstreamUrl } from "./find-upstream.ts";

const RUN = "/r/0123456789abcdef";
const bearer = (key) => ({ authorization: `Bearer ${key}` });
const jwt = (claims) => `eyJhbGciOiJub25lIn0.${Buffer.from(JSON.stringify(claims)).toString("base64url")}.dummy`;
const [ANTHROPIC, OPENAI, GOOGLE] = ["sk-ant-dummy", "sk-proj-dummy", "ya29.dummy"].map((key) => ({
  headers: bearer(key),
}));
const CHATGPT = { "chatgpt-account-id": "a", ...bearer(jwt({ iss: "https://auth.openai.com" })) };

// This only works out where a request would go. Nothing is sent.
async function urlFor(path, { headers, upstreams, ...proxy } = {}) {
  const request = new Request(`http://127.0.0.1${path}`, { method: "POST", headers });
  const { config } = parseConfig({ upstreams });
  return (await upstreamUrl({ config: () => config, ...proxy }, matchRoute(request), request.headers)).href;
}

test.each([
  ["/v1/messages?beta=true", ANTHROPIC, "https://api.anthropic.com/v1/messages?beta=true"],
  ["/v1/chat/completions", OPENAI, "https://api.openai.com/v1/chat/completions"],
  [
    "/v1/models",
    { headers: { "anthropic-version": "2023-06-01", "x-api-key": "sk-ant-dummy" } },
    "https://api.anthropic.com/v1/models",
  ],
  ["/v1/models", OPENAI, "https://api.openai.com/v1/models"],
  [`${RUN}/openai/responses`, OPENAI, "https://api.openai.com/v1/responses"],
  [`${RUN}/v1/responses`, { headers: CHATGPT }, "https://chatgpt.com/backend-api/codex/responses"],
  [`${RUN}/codex/responses`, { headers: CHATGPT }, "https://chatgpt.com/backend-api/codex/responses"],
  [
    "/v1/chat/completions",
    { upstreams: { "openai-chat": "https://openrouter.ai/api/v1/" } },
    "https://openrouter.ai/api/v1/chat/completions",
  ],
  [
    "/v1/messages",
    { ...ANTHROPIC, upstreams: { "openai-chat": "https://openrouter.ai/api" } },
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

const GENERATE = "/v1beta/models/m:generateContent";
const LOOK_ALIKE = `sk-${"0f".repeat(16)}`;

test.each([
  ["/v1/chat/completions", bearer(`sk-${"a".repeat(20)}T3BlbkFJ${"a".repeat(20)}`), "api.openai.com"],
  ["/v1/messages", { ...bearer("sk-ant-oat01-dummy"), "x-api-key": "", "idempotency-key": "1" }, "api.anthropic.com"],
  ["/v1/messages", { "x-api-key": "sk-ant-dummy", "proxy-authorization": "Basic eDp5" }, "api.anthropic.com"],
  [GENERATE, { "x-goog-api-key": "AQ.dummy" }, "generativelanguage.googleapis.com"],
  [`${GENERATE}?key=AIzaDummy`, {}, "generativelanguage.googleapis.com"],
  [
    `/v1/publishers/google/models/m:generateContent`,
    bearer(jwt({ iss: "a@p.iam.gserviceaccount.com" })),
    "aiplatform.googleapis.com",
  ],
])("with no upstream set, %s with %j goes to %s", async (path, headers, host) => {
  expect(new URL(await urlFor(path, { headers })).host).toBe(host);
});

test.each([
  ["/v1/chat/completions", bearer(LOOK_ALIKE)],
  ["/v1/chat/completions", bearer("ollama")],
  ["/v1/chat/completions", {}],
  ["/v1/chat/completions", { authorization: "Basic eDp5" }],
  ["/v1/chat/completions", { ...OPENAI.headers, "cf-aig-authorization": "Bearer dummy" }],
  ["/v1/chat/completions?api_key=dummy", OPENAI.headers],
  ["/v1/responses", bearer(jwt({ aud: "https://cognitiveservices.azure.com" }))],
  ["/v1/responses", { ...CHATGPT, ...bearer(LOOK_ALIKE) }],
  ["/v1/embeddings", bearer(LOOK_ALIKE)],
  ["/v1/models", {}],
  ["/v1/messages", { "x-api-key": LOOK_ALIKE }],
  ["/v1/messages", { ...bearer(LOOK_ALIKE), "x-api-key": "sk-ant-dummy" }],
  ["/v1/messages", { ...bearer(LOOK_ALIKE), "anthropic-beta": "oauth-2025-04-20" }],
  ["/v1/messages", { ...ANTHROPIC.headers, "x-litellm-api-key": LOOK_ALIKE }],
  ["/v1/messages/count_tokens", bearer(LOOK_ALIKE)],
  [GENERATE, { "x-goog-api-key": LOOK_ALIKE }],
  [`${GENERATE}?key=${LOOK_ALIKE}`, {}],
  ["/v1/projects/p/locations/eu/publishers/anthropic/models/m:rawPredict", bearer(LOOK_ALIKE)],
  ["/model/m/invoke", bearer(LOOK_ALIKE)],
])("%s with %j goes only to an upstream that is set", async (path, headers) => {
  const options = { headers, awsRegion: async () => "eu-west-3" };
  await expect(urlFor(path, options)).rejects.toThrow(/^no upstream is set(?!.*0f0f).*--upstream/);
  expect(await urlFor(path, { ...options, upstream: "http://gateway.example" })).toBe(`http://gateway.example${path}`);
});

test("an agent that would call a provider itself may send it any key, and no other provider", async () => {
  const options = { headers: bearer("placeholder"), callsDirectly: () => ["anthropic"] };
  expect(await urlFor(`${RUN}/v1/messages`, options)).toBe("https://api.anthropic.com/v1/messages");
  await expect(urlFor(`${RUN}/v1/models`, options)).rejects.toThrow("not sent to api.openai.com");
});

test("an installed agent's refusal names the command that sets its upstream", async () => {
  await expect(urlFor("/installed/claude/v1/messages")).rejects.toThrow("leantail install claude --upstream URL");
  await expect(urlFor("/installed/claude2/v1/messages")).rejects.toThrow(/install claude --upstream .* this profile/);
});

const IN_PARIS = { awsRegion: async () => "eu-west-3", headers: bearer("ABSKdummy") };
const onVertex = (location) => `/projects/p/locations/${location}/publishers/anthropic/models/m:rawPredict`;
const DEPLOYMENT = "/openai/deployments/mine/chat/completions";

test.each([
  [`${RUN}/cloud/bedrock/model/m/invoke`, IN_PARIS, "https://bedrock-runtime.eu-west-3.amazonaws.com/model/m/invoke"],
  [`${RUN}/cloud/bedrock/inference-profiles`, IN_PARIS, "https://bedrock.eu-west-3.amazonaws.com/inference-profiles"],
  [`${RUN}/cloud/mantle/v1/messages`, IN_PARIS, "https://bedrock-mantle.eu-west-3.api.aws/anthropic/v1/messages"],
  [`${RUN}/cloud/anthropic-aws/v1/messages`, IN_PARIS, "https://aws-external-anthropic.eu-west-3.api.aws/v1/messages"],
  [`/v1${onVertex("us-east5")}`, GOOGLE, `https://us-east5-aiplatform.googleapis.com/v1${onVertex("us-east5")}`],
  [onVertex("global"), GOOGLE, `https://aiplatform.googleapis.com/v1${onVertex("global")}`],
  [onVertex("eu"), { ...GOOGLE, upstreams: GATEWAY }, `https://aiplatform.eu.rep.googleapis.com/v1${onVertex("eu")}`],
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
