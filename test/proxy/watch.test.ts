import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { readStats } from "../../src/engine/stats/read-stats.ts";
import { Agent } from "../support/agent.ts";
import { expectEachToExtendTheLast } from "../support/cache-key.ts";
import { commandLine } from "../support/cli.ts";
import { textOf } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { conversation, history, proxied, working } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { FORMATS, WIRES } from "../support/wires.ts";

const SMALL = { compression: { threshold_tokens: 30_000 } };

describe.each(FORMATS)("in %s", (format) => {
  // Its bodies name their model, which Gemini's do not.
  test.skipIf(format === "gemini")(
    "the upstream gets the client's exact bytes, and the estimate is within 5% of a real run",
    async () => {
      const play = async (mode) => {
        const { post, provider, store } = await proxied({ config: { mode } });
        const bodies = Array.from({ length: 90 }, (_, turns) =>
          JSON.stringify(history(format, turns)).replace("{", "{ "),
        );
        for (const body of bodies) await (await post(PATHS[format], body)).text();
        const stats = () => readStats({ store, config: parseConfig({}).config });
        await expect.poll(async () => (await stats()).billed.replies).toBe(bodies.length);
        return {
          ...(await stats()),
          exact: provider.received.every(({ bytes }, index) => String(bytes) === bodies[index]),
        };
      };
      const [watch, real] = [await play("watch"), await play("cut")];
      expect(watch).toMatchObject({ exact: true, cuts: [], savedEstimate: { share: 0 } });
      expect([real.exact, real.cuts.length > 1]).toEqual([false, true]);
      const ratio = watch.watched.estimate.inputUnits / real.billed.inputUnits;
      console.log(format, {
        ratio,
        wouldSave: watch.watched.wouldSave.share,
        saved: 1 - real.billed.dollars / watch.billed.dollars,
      });
      expect(Math.abs(ratio - 1)).toBeLessThan(0.05);
    },
  );

  test.each(["watch", "off"])("a session stays valid from %s to cut, and back", async (mode) => {
    const location = scratchFile();
    const idle = await proxied({ config: { ...SMALL, mode }, location, provider: { script: working } });
    const { provider } = idle;
    const cutting = await proxied({ config: SMALL, location, upstream: provider.url });
    const client = conversation({ format });
    const work = async ({ url }, turns) => {
      for (let left = turns; left > 0; left--) await client.turn(url);
    };
    await work(idle, 15);
    expect(textOf(provider.received.at(-1))).not.toMatch(/evicted|session_recall/);
    expect((await idle.store.sessions()).length).toBe(mode === "watch" ? 1 : 0);
    await work(cutting, 1);
    await work(idle, 1);
    expect(textOf(provider.received.at(-1))).toContain("session_recall");
    expectEachToExtendTheLast(provider.received.slice(-2));
    await work(idle, 15);
    expect(provider.refusals).toEqual([]);
  });
});

test("a watched session is not compressed or repaired, until ctx:on", async () => {
  const { post, provider } = await proxied({ config: { mode: "watch" }, provider: { window: 50_000 } });
  const send = (...more) =>
    post(PATHS.anthropic, history("anthropic", 30, { more: more.flatMap((text) => WIRES.anthropic.user(text)) }));
  expect([(await send()).status, provider.received.length]).toEqual([400, 1]);
  expect(await (await send("ctx:compress")).text()).toContain("only watches");
  await send("ctx:on");
  expect((await send("ctx:on", "Go on.")).status).toBe(200);
});

test("the library returns the request itself, and says what it would have done", async () => {
  const agent = await Agent.start({ config: { mode: "watch" } });
  const { request } = agent.pad(30);
  const { request: sent, stats } = await agent.lean.assemble({ format: "anthropic", request });
  expect(sent).toBe(request);
  expect(stats).toMatchObject({
    mode: "watch",
    cut: "none",
    tokensAfter: stats.tokensBefore,
    watched: { cut: "evict" },
  });
});

test("stats, status and the tenants' table show what would have been saved", async () => {
  const cli = commandLine();
  const { post } = await proxied({ config: { mode: "watch" }, location: join(cli.home, "leantail.db") });
  await (await post(PATHS.anthropic, history("anthropic", 30))).text();
  expect((await cli.run("stats", "latest")).stdout).toMatch(/would have made 1 cut.*saving: \$.*\d\d% less/s);
  expect((await cli.run("status")).stdout).toContain("1 call watched");
  expect((await cli.run("stats", "--all-tenants")).stdout).toMatch(/would save\ndefault .*% less\ntotal /);
});
