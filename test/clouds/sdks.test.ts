import { AnthropicBedrock, AnthropicBedrockMantle } from "@anthropic-ai/bedrock-sdk";
import { AnthropicFoundry } from "@anthropic-ai/foundry-sdk";
import { AnthropicVertex } from "@anthropic-ai/vertex-sdk";
import { AwsClient } from "aws4fetch";
import { AzureOpenAI } from "openai";
import { expect, onTestFinished, test } from "vitest";
import { leantailFetch } from "../../src/fetch.ts";
import { ACCOUNTS, CLOUD_KEY, NO_METADATA, startCloud } from "../support/clouds/cloud.ts";
import { behindProxy, EVICTED_LINE, recalling } from "../support/clouds/set-up.ts";
import { textOf } from "../support/payloads.ts";
import { history } from "../support/proxy.ts";

Object.assign(process.env, NO_METADATA);

const ONCE = { maxRetries: 0, timeout: 60_000 };
const authClient = { getRequestHeaders: async () => new Headers({ authorization: `Bearer ${CLOUD_KEY}` }) };
const BEDROCK_MODEL = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";

const CLAUDE = {
  bedrock: [(url) => new AnthropicBedrock({ baseURL: url, apiKey: CLOUD_KEY, ...ONCE }), BEDROCK_MODEL],
  mantle: [
    (url) => new AnthropicBedrockMantle({ baseURL: `${url}/cloud/mantle`, apiKey: CLOUD_KEY, ...ONCE }),
    "anthropic.claude-opus-5-6",
  ],
  vertex: [
    (url) => new AnthropicVertex({ baseURL: `${url}/v1`, region: "global", projectId: "p", authClient, ...ONCE }),
    "claude-opus-4-5@20251101",
  ],
  foundry: [
    (url) => new AnthropicFoundry({ baseURL: `${url}/cloud/foundry`, apiKey: CLOUD_KEY, ...ONCE }),
    "claude-opus-5-5",
  ],
};

async function askClaude({ messages }, request, streamed) {
  const { content } = await (streamed ? messages.stream(request).finalMessage() : messages.create(request));
  return content.map((block) => block.text ?? block.type).join("");
}

/** The cloud was sent a cut history, and then the original that the model asked for. */
function expectCutAndRecall({ refusals, received }) {
  expect(refusals).toEqual([]);
  expect(received.map((call) => [textOf(call).includes("[evicted: "), textOf(call).includes(EVICTED_LINE)])).toEqual([
    [true, false],
    [true, true],
  ]);
}

const eachWay = (names) => names.flatMap((name) => [false, true].map((streamed) => ({ name, streamed })));

test.each(eachWay(Object.keys(CLAUDE)))("the SDK of $name cuts and recalls, streamed: $streamed", async (way) => {
  const [connect, model] = CLAUDE[way.name];
  const { url, cloud, stats } = await behindProxy(way.name, { provider: { script: recalling } });
  const client = connect(url);
  const request = history("anthropic", 20, { model });
  expect(await askClaude(client, request, way.streamed)).toBe("Recalled.");
  expectCutAndRecall(cloud);
  await expect.poll(stats).toMatchObject({ billed: { replies: 2 }, unpriced: [] });

  const { input_tokens } = await client.messages.countTokens({
    model,
    messages: request.messages,
    tools: request.tools,
  });
  expect([cloud.refusals, textOf(cloud.received.at(-1))]).toEqual([[], expect.stringContaining("[evicted: ")]);
  expect(input_tokens).toBeGreaterThan(1000);
  expect(input_tokens).toBeLessThan(JSON.stringify(request).length / 3 / 2);
});

test.each(eachWay(["openai-chat", "openai-responses"]))(
  "Azure's SDK cuts and recalls in $name, streamed: $streamed",
  async ({ name, streamed }) => {
    const options = { provider: { script: recalling }, deployments: { prod: "gpt-5.4" } };
    const { url, cloud, stats } = await behindProxy("azure", options);
    const azure = new AzureOpenAI({ endpoint: url, apiKey: CLOUD_KEY, apiVersion: "2026-10-01", ...ONCE });
    const [api, request] = [
      name === "openai-chat" ? azure.chat.completions : azure.responses,
      history(name, 20, { model: "prod" }),
    ];
    const stream = streamed && api.stream(request);
    const reply = await (stream ? (stream.finalChatCompletion?.() ?? stream.finalResponse()) : api.create(request));
    expect(JSON.stringify(reply)).toContain("Recalled.");
    expectCutAndRecall(cloud);
    expect(cloud.received.map(({ request }) => request.model)).toEqual(["prod", "prod"]);
    await expect.poll(stats).toMatchObject({ billed: { replies: 2 }, unpriced: [] });
  },
);

async function inProcess(options) {
  const [cloud, warnings] = [await startCloud("bedrock", { provider: { script: recalling } }), []];
  const fetch = leantailFetch({ store: ":memory:", onWarning: (message) => warnings.push(message), ...options });
  onTestFinished(fetch.close);
  return { cloud, warnings, fetch, request: history("anthropic", 20, { model: BEDROCK_MODEL }) };
}

test("leantail/fetch leaves what Bedrock's SDK has signed alone, and says where it belongs", async () => {
  const { cloud, warnings, fetch, request } = await inProcess();
  const keys = { awsAccessKey: "AKIDFIRST", awsSecretKey: ACCOUNTS.AKIDFIRST.secret };
  expect(await askClaude(new AnthropicBedrock({ baseURL: cloud.url, fetch, ...keys, ...ONCE }), request, true)).toBe(
    "Nothing to recall.",
  );
  expect(cloud.received).toMatchObject([{ keyId: "AKIDFIRST", request: { messages: request.messages } }]);
  expect(warnings).toEqual([expect.stringMatching(/before the signer.*skipAuth/)]);
});

test("before the signer, leantail/fetch cuts and recalls on Bedrock", async () => {
  const keys = { accessKeyId: "AKIDFIRST", secretAccessKey: ACCOUNTS.AKIDFIRST.secret };
  const aws = new AwsClient({ ...keys, service: "bedrock", region: "us-east-1", retries: 0 });
  const { cloud, warnings, fetch, request } = await inProcess({ fetch: (url, init) => aws.fetch(url, init) });
  const client = new AnthropicBedrock({ baseURL: cloud.url, skipAuth: true, fetch, ...ONCE });
  expect([await askClaude(client, request, true), warnings]).toEqual(["Recalled.", []]);
  expectCutAndRecall(cloud);
});
