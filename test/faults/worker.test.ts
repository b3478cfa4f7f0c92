import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PATHS } from "../support/provider.ts";
import { history, post } from "../support/proxy.ts";
import { amount, startRig, take } from "../support/rig.ts";

/** A proxy whose worker threads end themselves at a job for which `dies` holds: before it, or just before they answer. */
function serveWithDyingWorkers(rig, { dies, when }) {
  const preload = join(rig.cli.home, "dying-worker.cjs");
  writeFileSync(
    preload,
    `const { isMainThread, parentPort } = require("node:worker_threads");
    if (!isMainThread) {
      const [on, postMessage, doomed] = [parentPort.on, parentPort.postMessage, new Set()];
      let count = 0;
      parentPort.on = (event, listener) => on.call(parentPort, event, (job) => {
        if (job?.type === "job" && (${dies})({ ...job, count: job.name === "prepare" && ++count })) doomed.add(job.id);
        if (${when === "before"} && doomed.size) process.exit(1);
        listener(job);
      });
      parentPort.postMessage = (message, moved) =>
        message.type === "done" && doomed.has(message.id) ? process.exit(1) : postMessage.call(parentPort, message, moved);
    }`,
  );
  return rig.serve({ env: { ...rig.cli.env, NODE_OPTIONS: `--require ${preload}` } });
}

test.each(["before", "after"])("workers that die %s their work break no request and lose no cut", async (when) => {
  const rig = await startRig();
  const server = await serveWithDyingWorkers(rig, { dies: ({ count }) => count === 9, when });
  const sessions = [rig.session(), rig.session(), rig.session()];
  await take(amount(10, 60), sessions, server.url);
  expect(server.log).toContain("a worker thread died");
  expect((await rig.check()).cuts).toBeGreaterThan(3);
});

test("a request that kills every worker goes on as it came, and the next is cut as usual", async () => {
  const rig = await startRig();
  const server = await serveWithDyingWorkers(rig, {
    dies: ({ input }) => input?.caller?.label === "fatal",
    when: "before",
  });
  rig.provider.script = () => ({ text: "Done." });
  const body = JSON.stringify(history("anthropic", 12));
  const send = async (session) => {
    const { status } = await post(server.url + PATHS.anthropic, body, { headers: { "x-leantail-session": session } });
    return [status, String(rig.provider.received.at(-1).bytes) === body];
  };
  expect(await send("fatal")).toEqual([200, true]);
  expect(await send("harmless")).toEqual([200, false]);
  expect(server.log).toContain("the request goes on as it came");
});

test("text that a dead worker left unindexed is found by the next search", async () => {
  const rig = await startRig();
  const server = await serveWithDyingWorkers(rig, { dies: ({ name }) => name === "index", when: "before" });
  rig.provider.script = () => ({ text: "Done." });
  await post(server.url + PATHS.anthropic, history("anthropic", 12));
  await expect.poll(() => server.log, { timeout: 30_000 }).toContain("a worker thread died");
  const { stdout } = await rig.cli.run("search", "needle3z", "--store", rig.location);
  expect(stdout).toContain("step 3 line");
});
