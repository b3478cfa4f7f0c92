import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { bash, output, png, textOf } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { history, proxied } from "../support/proxy.ts";
import { FORMATS, WIRES } from "../support/wires.ts";

const imagesIn = ({ bytes }) => String(bytes).match(/iVBORw0KGgo[\w+/=]+/g) ?? [];
const refusal = (message, status = 400) => ({ status, text: message });

/** An agent that gets a screenshot in every turn. `refuse` is the provider's check of a request. */
async function withScreenshots(format, { refuse = () => {}, config, model = "claude-sonnet-4-5" } = {}) {
  const refused = [];
  const script = (call) => {
    const why = refuse(call);
    if (why) refused.push(why);
    return why ?? { text: "Done." };
  };
  const proxy = await proxied({ config, provider: { script, bytesPerToken: 1e9 } });
  const wire = WIRES[format];
  const items = wire.user("Fill in the form.");
  const send = () => proxy.post(PATHS[format], { model, ...wire.request(items) });
  let serial = 0;
  async function shoot(bytes, side = 640) {
    const image = png(side + ++serial, 480, bytes);
    const calls = [{ id: `call_${serial}`, ...bash("screenshot", "Taken.", { image }) }];
    items.push(...wire.reply({ calls }), ...wire.results(calls));
    const reply = await send();
    const text = await reply.text();
    return { status: reply.status, text, seesNewest: imagesIn(proxy.provider.received.at(-1)).includes(image) };
  }
  return { ...proxy, refused, items, send, shoot };
}

describe.each(FORMATS)("in %s", (format) => {
  test.each([
    ["a 413 in a server's own words", (call) => call.bytes.length > 1e6 && refusal("<h1>Too Large</h1>", 413)],
    [
      "too many images",
      (call) => imagesIn(call).length > 6 && refusal("Too much media: 0 document pages + 7 images > 6"),
    ],
    ["too many, with no figure", (call) => imagesIn(call).length > 6 && refusal("Too many images in request.")],
  ])("%s is repaired once and remembered, and the newest image is always seen", async (_, refuse) => {
    const { shoot, refused, provider } = await withScreenshots(format, { refuse: (call) => refuse(call) || undefined });
    for (let turn = 0; turn < 24; turn++) expect(await shoot(90_000)).toMatchObject({ status: 200, seesNewest: true });
    expect([refused.length, provider.refusals]).toEqual([1, []]);
  });

  test.each([
    ["image exceeds 1 MB maximum: 1200000 bytes > 1048576 bytes", [900_000]],
    ["At least one of the image dimensions exceed max allowed size: 8000 pixels", [900_000, 9000]],
  ])("an image that is refused with '%s' gets a placeholder, even in the newest turn", async (message, large) => {
    const refuse = (call) => (imagesIn(call).some(({ length }) => length > 2 ** 20) ? refusal(message) : undefined);
    const { shoot, refused, provider } = await withScreenshots(format, { refuse });
    await shoot(3000);
    for (const _ of [1, 2]) expect(await shoot(...large)).toMatchObject({ status: 200, seesNewest: false });
    expect(await shoot(3000)).toMatchObject({ status: 200, seesNewest: true });
    expect(refused).toHaveLength(1);
    expect(textOf(provider.received.at(-1))).toMatch(/\[evicted: .* media /);
  });
});

test("with no refusal at all, old screenshots make way before 30 MB", async () => {
  const { shoot, provider, logged } = await withScreenshots("anthropic");
  for (let turn = 0; turn < 9; turn++) expect((await shoot(3e6)).seesNewest).toBe(true);
  expect(Math.max(...provider.received.map(({ bytes }) => bytes.length))).toBeLessThan(30e6);
  expect(logged).toEqual([expect.stringContaining("evict (media)")]);
});

test("a model that takes 100 images is never sent more, however small they are", async () => {
  const { shoot, provider } = await withScreenshots("anthropic", { config: { eviction: { min_tokens: 5000 } } });
  for (let turn = 0; turn < 104; turn++) await shoot(100);
  expect(provider.received.slice(-6).map((call) => imagesIn(call).length)).toEqual([99, 100, 50, 51, 52, 53]);
});

test("a 413 for text is mended by a cut too", async () => {
  const script = ({ bytes }) => (bytes.length > 100_000 ? refusal("Too large", 413) : { text: "Done." });
  const { post, provider } = await proxied({ provider: { script } });
  for (let turns = 1; turns < 40; turns++) {
    const request = history("anthropic", 0, {
      more: Array.from({ length: turns }, (_, turn) => [
        { role: "assistant", content: output(`note ${turn}`, 2000) },
        { role: "user", content: "Go on." },
      ]).flat(),
    });
    expect((await post(PATHS.anthropic, request)).status).toBe(200);
  }
  expect(provider.received).toHaveLength(40);
});

test("the user is told twice before limits.body_mb, and past it the refusal names the setting", async () => {
  const { shoot, send, items } = await withScreenshots("anthropic", { config: { limits: { body_mb: 4 } } });
  const keep = (text) =>
    items.push({ role: "assistant", content: JSON.parse(text).content }, ...WIRES.anthropic.user("continue"));
  for (let turn = 0; turn < 8; turn++) expect((await shoot(300_000)).text).toContain("Done.");
  items.push({ role: "assistant", content: "Done." }, ...WIRES.anthropic.user("Next form."));
  const first = await (await send()).text();
  expect(first).toMatch(/nearing the 4 MB.*\/compact.*limits.body_mb 8/);
  keep(first);
  expect(await (await send()).text()).toContain("Done.");

  const second = await shoot(500_000);
  expect(second.text).toContain("about to pass the 4 MB");
  keep(second.text);
  expect(await (await send()).text()).toContain("Done.");
  expect(await shoot(500_000)).toMatchObject({ status: 413, text: expect.stringContaining("limits.body_mb 8") });
});

test("a body counts at its size after decompression", async () => {
  const { post } = await proxied({ config: { limits: { body_mb: 4 } } });
  const send = (megabytes) =>
    post(PATHS.anthropic, gzipSync(JSON.stringify(history("anthropic", 1)) + " ".repeat(megabytes * 2 ** 20)), {
      headers: { "content-encoding": "gzip" },
    });
  expect([(await send(2)).status, (await send(5)).status]).toEqual([200, 413]);
});

test("large bodies wait their turn for memory, and small ones pass them", async () => {
  let finish;
  const running = new Promise((resolve) => (finish = resolve));
  const script = ({ headers }) => (headers["x-name"] === "first" ? running : { text: "Done." });
  const { post, provider } = await proxied({ config: { limits: { body_mb: 4 } }, provider: { script } });
  const send = (name, megabytes) =>
    post(PATHS.anthropic, gzipSync(JSON.stringify(history("anthropic", 1)) + " ".repeat(megabytes * 2 ** 20)), {
      headers: { "x-name": name, "content-encoding": "gzip" },
    });
  const arrived = () => provider.received.map(({ headers }) => headers["x-name"]);
  const first = send("first", 2.5);
  await expect.poll(arrived, { timeout: 30_000 }).toEqual(["first"]);
  const second = send("second", 2.5);
  for (let count = 0; count < 20; count++) await (await send("small", 0)).text();
  expect(arrived()).not.toContain("second");
  finish({ text: "Done." });
  expect([(await first).status, (await second).status]).toEqual([200, 200]);
});
