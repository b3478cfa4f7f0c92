import { expect, test } from "vitest";
import { parseConfig } from "../config/parse-config.ts";
import { matchRoute } from "./route.ts";
import { upstreamUrl } from "./upstream.ts";

const RUN = "/r/0123456789abcdef";
const CHATGPT = { "chatgpt-account-id": "a" };

// This only works out where a request would go. Nothing is sent.
function urlFor(path, { headers, upstreams, ...proxy } = {}) {
  const request = new Request(`http://127.0.0.1${path}`, { method: "POST", headers });
  const { config } = parseConfig({ upstreams });
  return upstreamUrl({ config: () => config, ...proxy }, matchRoute(request), request.headers).href;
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
])("%s with %j goes to %s", (path, options, url) => {
  expect(urlFor(path, options)).toBe(url);
});

test("a request cannot name an upstream that the proxy was not given", () => {
  expect(() => urlFor(`${RUN}/via/other.example/v1/messages`)).toThrow("no upstream of that name");
});

test.each([
  ["/api/paas/v4", "/api/paas/v4/chat/completions"],
  ["/api/v3/", "/api/v3/chat/completions"],
  ["/v1beta/openai", "/v1beta/openai/chat/completions"],
  ["/v1/openai/", "/v1/openai/chat/completions"],
  ["/openai", "/openai/v1/chat/completions"],
  ["/v1/account/gateway/anthropic", "/v1/account/gateway/anthropic/v1/chat/completions"],
])("a base that ends in %s gives %s", (base, path) => {
  expect(urlFor("/v1/chat/completions", { upstream: `http://gateway.example${base}` })).toBe(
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
  ["/openai/deployments/mine/chat/completions", { "api-key": "dummy" }, "Azure"],
])("%s with %j is kept from the usual provider, and goes to a gateway that is set", (path, headers, issuer) => {
  expect(() => urlFor(path, { headers })).toThrow(`a key of ${issuer}'s`);
  expect(urlFor(path, { headers, upstreams: GATEWAY })).toBe(`http://gateway.example${path}`);
});

test("a key goes to the provider that issued it, and to no other that is set", () => {
  const upstreams = { "openai-chat": "https://openrouter.ai/api" };
  expect(urlFor("/v1/models", { headers: bearer("sk-or-v1-dummy"), upstreams })).toContain("openrouter.ai");
  expect(() => urlFor("/v1/models", { headers: bearer("sk-proj-dummy"), upstreams })).toThrow("not sent to OpenRouter");
  expect(urlFor("/v1/models", { headers: bearer("sk-ant-dummy"), upstreams })).toContain("api.anthropic.com");
});
