import { ConverseStreamCommand, CountTokensCommand } from "@aws-sdk/client-bedrock-runtime";
import { AwsClient } from "aws4fetch";
import { expect, onTestFinished, test } from "vitest";
import { sha256 } from "../../src/core/transcript/hash.ts";
import { leantailFetch } from "../../src/fetch.ts";
import { MOST_ROUNDS } from "../../src/serve/relay/recall-rounds.ts";
import { commandLine } from "../support/cli.ts";
import { ACCOUNTS, awsVariables, CLOUD_KEY, NO_METADATA, startCloud } from "../support/clouds/cloud.ts";
import { exception, FRAMES } from "../support/clouds/frames.ts";
import { behindProxy, EVICTED_LINE, recalling } from "../support/clouds/set-up.ts";
import { bedrockClient, converse, listEvents } from "../support/converse-sdk.ts";
import { put } from "../support/installed.ts";
import { textOf } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { conversation, history, proxied, serve } from "../support/proxy.ts";
import { converseFrame } from "../support/replies.ts";
import { CONVERSE, WIRES } from "../support/wires.ts";

Object.assign(process.env, NO_METADATA);

const wire = WIRES[CONVERSE];
const CLAUDE = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";
const ARN = `arn:aws:bedrock:us-west-2:123456789012:inference-profile/${CLAUDE}`;
const LLAMA = "us.meta.llama3-3-70b-instruct-v1:0";
const SEARCH = { tool: "session_search", input: { query: "build" } };
const WAYS = [false, true];

const withoutPoints = (request) =>
  JSON.parse(
    JSON.stringify(request, (_, value) => (Array.isArray(value) ? value.filter((one) => !one?.cachePoint) : value)),
  );
const pointsIn = ({ request }) => JSON.stringify(request).match(/"cachePoint"/g)?.length ?? 0;
const keyed = (url) => bedrockClient(url, { apiKey: CLOUD_KEY });
const inTurn =
  (...replies) =>
  () =>
    replies.shift() ?? { text: "Done." };
const stream = (outgoing, events) =>
  outgoing
    .writeHead(200, { "content-type": FRAMES })
    .end(Buffer.concat(events.map((one) => (Buffer.isBuffer(one) ? one : converseFrame(one)))));

/** The cloud is sent a cut history, and then the original that the model asked for. */
async function expectCutAndRecall(client, cloud, { model = CLAUDE, streamed }) {
  const reply = await converse(client, withoutPoints(history(CONVERSE, 20, { model })), streamed);
  expect(reply).toMatchObject({ output: { message: { content: [{ text: "Recalled." }] } }, stopReason: "end_turn" });
  expect([cloud.refusals, reply.usage.outputTokens]).toEqual([[], 14]);
  expect(cloud.received.map((call) => ["[evicted: ", EVICTED_LINE].map((text) => textOf(call).includes(text)))).toEqual(
    [
      [true, false],
      [true, true],
    ],
  );
}

test.each(
  [CLAUDE, ARN, "amazon.nova-pro-v1:0", LLAMA].flatMap((model) => WAYS.map((streamed) => ({ model, streamed }))),
)("AWS's SDK cuts and recalls on $model, streamed: $streamed", async (way) => {
  const { url, cloud, stats } = await behindProxy("bedrock", { provider: { script: recalling } });
  await expectCutAndRecall(keyed(url), cloud, way);
  expect(cloud.received.map(({ request }) => request.model)).toEqual([way.model, way.model]);
  await expect.poll(stats).toMatchObject({ billed: { replies: 2 }, unpriced: [] });
});

test("a gateway signs each round in place of the SDK's own signature, for a tenant that may sign", async () => {
  const [cli, cloud] = [commandLine(), await startCloud("bedrock", { provider: { script: recalling } })];
  const tenants = Object.fromEntries(
    WAYS.map((way) => [`${way}`, { token_sha256: sha256(`lt_${way}`), may_sign: true }]),
  );
  put(cli.home, "config.yaml", JSON.stringify({ tenants, upstreams: { bedrock: cloud.url } }));
  Object.assign(cli.env, awsVariables("AKIDSECOND"));
  const { url } = await serve(cli);
  for (const streamed of WAYS) {
    await expectCutAndRecall(bedrockClient(`${url}/t/lt_${streamed}`), cloud, { model: ARN, streamed });
    expect(cloud.received.splice(0).map(({ keyId }) => keyId)).toEqual(["AKIDSECOND", "AKIDSECOND"]);
  }
});

test.each(WAYS)("before a signer, leantail/fetch cuts and recalls, streamed: %s", async (streamed) => {
  const cloud = await startCloud("bedrock", { provider: { script: recalling } });
  const keys = { accessKeyId: "AKIDFIRST", secretAccessKey: ACCOUNTS.AKIDFIRST.secret };
  const aws = new AwsClient({ ...keys, service: "bedrock", region: "us-east-1", retries: 0 });
  const fetch = leantailFetch({ store: ":memory:", fetch: (url, init) => aws.fetch(url, init) });
  onTestFinished(fetch.close);
  await expectCutAndRecall(bedrockClient(cloud.url, { apiKey: "unused", fetch }), cloud, { streamed });
  expect(cloud.received.map(({ keyId }) => keyId)).toEqual(["AKIDFIRST", "AKIDFIRST"]);
});

test("a count of tokens is that of the view", async () => {
  const { url, cloud } = await behindProxy("bedrock");
  const { model: modelId, inferenceConfig: _, ...counted } = history(CONVERSE, 20, { model: CLAUDE });
  await converse(keyed(url), { model: modelId, ...counted });
  const { inputTokens } = await keyed(url).send(new CountTokensCommand({ modelId, input: { converse: counted } }));
  const [sent, count] = cloud.received;
  expect([cloud.refusals, JSON.parse(count.bytes)]).toEqual([[], { input: { converse: JSON.parse(sent.bytes) } }]);
  expect(inputTokens).toBeLessThan(JSON.stringify(counted).length / 3 / 2);
});

test.each(WAYS)("the SDK reads leantail's own reply to a command, streamed: %s", async (streamed) => {
  const { url, cloud } = await behindProxy("bedrock");
  const { output, usage } = await converse(
    keyed(url),
    history(CONVERSE, 12, { more: wire.user("ctx:compress") }),
    streamed,
  );
  expect([output.message.content, cloud.received]).toEqual([
    [{ text: expect.stringContaining("leantail compressed") }],
    [],
  ]);
  expect(usage.inputTokens).toBeGreaterThan(0);
});

test("the SDK throws leantail's own error by name, and a failed round as the exception that it was", async () => {
  const lost = await proxied({ upstream: undefined });
  await expect(converse(keyed(lost.url), history(CONVERSE, 1))).rejects.toMatchObject({
    name: "ValidationException",
    message: expect.stringContaining("set upstreams.bedrock"),
  });
  const { url } = await proxied({ provider: { script: inTurn({ calls: [SEARCH] }, { status: 429, text: "Slow." }) } });
  await expect(converse(keyed(url), history(CONVERSE, 1), true)).rejects.toMatchObject({
    name: "ThrottlingException",
    message: "Slow.",
  });
});

test("an overflow gets a smaller view, whether it comes as a status or inside the stream", async () => {
  const config = { eviction: { enabled: false } };
  const refusing = await proxied({ config, provider: { window: 38_000 } });
  await converse(keyed(refusing.url), history(CONVERSE, 20));
  expect([refusing.provider.refusals.length, textOf(refusing.provider.received[1])]).toEqual([
    1,
    expect.stringContaining("<history_summary>"),
  ]);

  const { url, provider } = await proxied({ config });
  provider.raw = (outgoing) => {
    provider.raw = undefined;
    const words = "The model returned the following errors: prompt is too long: 45000 tokens > 38000 maximum";
    stream(outgoing, [{ messageStart: { role: "assistant" } }, exception("validationException", words)]);
  };
  expect((await converse(keyed(url), history(CONVERSE, 20), true)).output.message.content).toEqual([{ text: "Done." }]);
  expect(textOf(provider.received[1])).toContain("<history_summary>");
});

test("a stream with no recall reaches the client byte for byte", async () => {
  const events = [
    { messageStart: { role: "assistant" } },
    { newKind: {} },
    { contentBlockDelta: { contentBlockIndex: 3, delta: { text: "文" } } },
    exception("modelStreamErrorException", "Broke."),
  ];
  const { post } = await proxied({ provider: { raw: (outgoing) => stream(outgoing, events) } });
  const reply = await post(PATHS[CONVERSE], history(CONVERSE, 1, { stream: true }));
  expect(Buffer.from(await reply.arrayBuffer())).toEqual(
    Buffer.concat([...events.slice(0, -1).map(converseFrame), events.at(-1)]),
  );
});

test("a streamed round goes back to the model whole: redacted reasoning, citations and the provider's own tools", async () => {
  const { url, provider } = await proxied();
  const citation = { title: "a", location: { web: { url: "https://example.com" } } };
  const own = { toolUseId: "own", name: "nova_grounding", type: "server_tool_use" };
  const found = { toolUseId: "own", type: "nova_grounding_result" };
  const blocks = [
    [
      undefined,
      { reasoningContent: { redactedContent: btoa("a") } },
      { reasoningContent: { redactedContent: btoa("bc") } },
    ],
    [{ toolUse: own }],
    [{ toolResult: found }, { toolResult: [{ text: "Found." }] }],
    [undefined, { text: "It " }, { citation }, { text: "is." }],
    [undefined, { text: " " }],
    [{ toolUse: { toolUseId: "ours", name: SEARCH.tool } }, { toolUse: { input: JSON.stringify(SEARCH.input) } }],
  ].flatMap(([start, ...deltas], contentBlockIndex) => [
    ...(start ? [{ contentBlockStart: { contentBlockIndex, start } }] : []),
    ...deltas.map((delta) => ({ contentBlockDelta: { contentBlockIndex, delta } })),
  ]);
  provider.raw = (outgoing) => {
    provider.raw = undefined;
    stream(outgoing, [{ messageStart: { role: "assistant" } }, ...blocks, { messageStop: { stopReason: "tool_use" } }]);
  };
  const { model: modelId, ...request } = history(CONVERSE, 1);
  const events = await listEvents((await keyed(url).send(new ConverseStreamCommand({ modelId, ...request }))).stream);
  expect(events.at(-4)).toEqual({ contentBlockDelta: { contentBlockIndex: 5, delta: { text: "Done." } } });
  expect(provider.received[1].request.messages.at(-2).content).toEqual([
    { reasoningContent: { redactedContent: btoa("abc") } },
    { toolUse: { ...own, input: {} } },
    { toolResult: { ...found, content: [{ text: "Found." }] } },
    { citationsContent: { content: [{ text: "It is." }], citations: [citation] } },
    { toolUse: { toolUseId: "ours", name: SEARCH.tool, input: SEARCH.input } },
  ]);
});

test.each(["claude-opus-5-5", LLAMA])(
  "the last round on %s keeps the client's tools, and loses ours",
  async (model) => {
    const thinking = model === LLAMA ? undefined : "Hm.";
    const script = ({ request }) => ({
      thinking,
      ...(request.toolConfig.tools.length > 1 ? { calls: [SEARCH] } : { text: "Fine." }),
    });
    const { url, provider } = await proxied({ provider: { script } });
    const request = withoutPoints(history(CONVERSE, 0, { model }));
    const { message } = (await converse(keyed(url), request)).output;
    expect([message.content.at(-1), provider.billed.length]).toEqual([{ text: "Fine." }, MOST_ROUNDS + 2]);
    provider.script = inTurn();
    await converse(keyed(url), { ...request, messages: [...request.messages, message, ...wire.user("Go on.")] });
    // That change of tools voids bound thinking, which a repair takes out.
    expect(provider.refusals).toEqual(Array(thinking ? 1 : 0).fill(expect.stringContaining("bound to a different")));
  },
);

test("roles still alternate after a last round that said nothing", async () => {
  const { url, provider } = await proxied({ provider: { script: inTurn({ text: "Looking.", calls: [SEARCH] }, {}) } });
  const client = conversation({ format: CONVERSE });
  expect([(await client.turn(url)).text, (await client.turn(url)).text, provider.refusals]).toEqual([
    "Looking.",
    "Done.",
    [],
  ]);
});

test.each([
  [CLAUDE, true],
  ["anthropic.claude-3-5-sonnet-20240620-v1:0", false],
  [LLAMA, false],
])("a client that sets no cache point on %s gets leantail's: %s", async (model, isMarked) => {
  const { url, provider } = await proxied({ config: { eviction: { enabled: false } } });
  for (let turns = 2; turns < 7; turns++)
    await converse(keyed(url), withoutPoints(history(CONVERSE, turns, { model })));
  const last = provider.received.at(-1);
  expect([provider.refusals, pointsIn(last) > 0, "cachePoint" in last.request.messages.at(-1).content.at(-1)]).toEqual([
    [],
    isMarked,
    isMarked,
  ]);
});
