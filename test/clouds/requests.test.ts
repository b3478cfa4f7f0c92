import { expect, test } from "vitest";
import { BEARER, behindProxy, invokeBody, invokePath } from "../support/clouds/set-up.ts";
import { png, summaryOf, textOf } from "../support/payloads.ts";
import { history } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { WIRES } from "../support/wires.ts";

const headers = BEARER;
const WHOLE = { eviction: { enabled: false }, compression: { early: false } };
const PROFILE = "arn:aws:bedrock:us-east-2:123456789012:application-inference-profile/abc";
const BY_ARN = invokePath("invoke", PROFILE.replace("/", "%2F"));
const hidden = { deployments: { [PROFILE]: "claude-sonnet-4-6" } };

test("the model behind an ARN is learnt from a reply, and a restart leaves its conversation's view as it was", async () => {
  const proxy = { location: scratchFile() };
  const first = await behindProxy("bedrock", { config: WHOLE, proxy, ...hidden });
  for (const turns of [1, 40]) await (await first.post(BY_ARN, invokeBody(turns), { headers })).text();
  await expect.poll(first.stats).toMatchObject({ billed: { replies: 2 }, unpriced: [] });
  const { cloud } = first;
  const restarted = await behindProxy("bedrock", { config: WHOLE, proxy, cloud });
  await restarted.post(BY_ARN, invokeBody(41), { headers });
  // With the window that is guessed for an unknown model, these would be compacted.
  const unknown = await behindProxy("bedrock", { config: WHOLE, cloud });
  await unknown.post(BY_ARN, invokeBody(41), { headers });
  expect([cloud.refusals, cloud.received.map((call) => Boolean(summaryOf(call)))]).toEqual([
    [],
    [false, false, false, true],
  ]);
});

test("a setting names the model before any reply has", async () => {
  const config = { ...WHOLE, models: { [PROFILE]: { same_as: "claude-sonnet-4-6" } } };
  const { post, cloud, stats } = await behindProxy("bedrock", { config, ...hidden });
  await (await post(BY_ARN, invokeBody(41), { headers })).text();
  expect(cloud.received.map(summaryOf)).toEqual([undefined]);
  await expect.poll(stats).toMatchObject({ billed: { replies: 1 }, unpriced: [] });
});

test("a deployment that is named after another model is priced as the one that replies", async () => {
  const dollars = async (name, model) => {
    const { post, stats } = await behindProxy("foundry", { deployments: { [name]: model } });
    await (await post("/cloud/foundry/v1/messages", history("anthropic", 1, { model: name }), { headers })).text();
    await expect.poll(stats).toMatchObject({ billed: { replies: 1 } });
    return (await stats()).billed.dollars;
  };
  expect(await dollars("claude-haiku-4-5", "claude-opus-4-5")).toBe(
    await dollars("claude-opus-4-5", "claude-opus-4-5"),
  );
});

const withImages = (format, count, bytes) =>
  Array.from({ length: count }, (_, index) => [
    ...WIRES[format].reply({ text: "Show me.", calls: [] }),
    ...WIRES[format].user("Here.", png(10 + index, 10, bytes)),
  ]).flat();

test.each([
  ["bedrock", "20 MB", BY_ARN, () => invokeBody(0, { more: withImages("anthropic", 7, 2.3e6) })],
  ["bedrock", "5 MB for an image", BY_ARN, () => invokeBody(0, { more: withImages("anthropic", 1, 4.5e6) })],
  [
    "azure",
    "50 images",
    "/openai/deployments/prod/chat/completions?api-version=1",
    () => history("openai-chat", 0, { model: undefined, more: withImages("openai-chat", 51, 100) }),
  ],
])("on %s a view is within %s at the first try", async (name, _, path, body) => {
  const { post, cloud } = await behindProxy(name, { config: WHOLE });
  const direct = await fetch(cloud.url + path, { method: "POST", headers, body: JSON.stringify(body()) });
  expect([direct.status, cloud.refusals.splice(0).length]).toEqual([400, 1]);
  expect([(await post(path, body(), { headers })).status, cloud.refusals]).toEqual([200, []]);
});

test("Bedrock's refusal of a long prompt is repaired", async () => {
  const provider = { window: 30_000, overflow: () => ({ message: "Input is too long for requested model." }) };
  const { post, cloud } = await behindProxy("bedrock", { config: WHOLE, provider });
  expect((await post(invokePath("invoke-with-response-stream"), invokeBody(20), { headers })).status).toBe(200);
  expect([cloud.refusals.length, summaryOf(cloud.received.at(-1))]).toEqual([1, expect.any(String)]);
});

test("another maker's request to InvokeModel goes on as it came", async () => {
  const { post, cloud, provider } = await behindProxy("bedrock");
  const body = JSON.stringify({ ...invokeBody(20), anthropic_version: undefined });
  for (const prefix of ["", "/cloud/bedrock"])
    await post(prefix + invokePath("invoke", "amazon.nova-pro-v1:0"), body, { headers });
  expect([cloud.received.map(({ bytes }) => String(bytes)), provider.received]).toEqual([[body, body], []]);
});

test("a limit in the settings comes before the cloud's", async () => {
  const { post, cloud } = await behindProxy("bedrock", { config: { ...WHOLE, limits: { view_images: 2 } } });
  await post(BY_ARN, invokeBody(0, { more: withImages("anthropic", 3, 100) }), { headers });
  expect(textOf(cloud.received[0]).match(/\[evicted: /g)).toHaveLength(2);
});
