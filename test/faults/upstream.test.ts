import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { expect, test } from "vitest";
import { HOSTILE_TEXTS, historiesWith } from "../support/hostile-texts.ts";
import { PATHS } from "../support/provider.ts";
import { history, post } from "../support/proxy.ts";
import { amount, seeded, startRig, take } from "../support/rig.ts";
import { FORMATS } from "../support/wires.ts";

const answer = (status, type, body) => (outgoing) =>
  outgoing.writeHead(status, { "content-type": type, "retry-after": "7" }).end(body);
const halfAnEvent = (outgoing, then) =>
  outgoing.writeHead(200, { "content-type": "text/event-stream" }).write('event: x\ndata: {"type":"mess', then);
const error = JSON.stringify({ type: "error", error: { type: "overloaded_error", message: "Later." } });

// What the upstream does, and the status that the client must get for it. `hangUp` is the client's own doing.
const FAULTS = {
  "a reset": { raw: (outgoing) => outgoing.socket.resetAndDestroy(), status: 502 },
  "a reset in an event": { raw: (outgoing) => halfAnEvent(outgoing, () => outgoing.socket.resetAndDestroy()) },
  "an end in an event": { raw: (outgoing) => halfAnEvent(outgoing, () => outgoing.end()) },
  "a stall": { raw: (_, hangUp) => hangUp() },
  "a stall in an event": { raw: (outgoing, hangUp) => halfAnEvent(outgoing, hangUp) },
  429: { raw: answer(429, "application/json", error), status: 429 },
  529: { raw: answer(529, "application/json", error), status: 529 },
  "HTML, as an error": { raw: answer(503, "text/html", "<h1>Bad gateway</h1>"), status: 503 },
  "HTML, as a reply": { raw: answer(200, "text/html", "<h1>Log in</h1>") },
};

test("after each fault of the upstream or the client, the session goes on", { timeout: 1_800_000 }, async () => {
  const [rig, random] = [await startRig(), seeded("upstream")];
  const server = await rig.serve();
  let faults = 0;
  for (let round = 0; round < amount(1, 8); round++) {
    // Every format, streamed and not.
    for (const session of Array.from({ length: FORMATS.length * 2 }, rig.session)) {
      const shuffled = Object.entries(FAULTS)
        .map((fault) => [random(), fault])
        .sort(([a], [b]) => a - b);
      for (const [, [name, { raw, status }]] of shuffled) {
        const client = new AbortController();
        let closed;
        rig.provider.raw = (outgoing) => {
          closed = once(outgoing, "close");
          raw(outgoing, () => client.abort());
        };
        let reply;
        const fetchOnce = async (url, init) => {
          reply = await fetch(url, { ...init, signal: client.signal });
          return reply;
        };
        const failure = await session.turn(server.url, { fetch: fetchOnce }).catch((thrown) => thrown);
        expect(failure, name).toBeInstanceOf(Error);
        if (status) expect(failure.status, name).toBe(status);
        if (status === 429) expect(reply.headers.get("retry-after")).toBe("7");
        // The proxy lets go of an upstream call that nobody waits for.
        await closed;
        rig.provider.raw = undefined;
        await session.turn(server.url);
        faults++;
      }
      await rig.check({ some: [session] });
    }
  }
  expect(server.log).not.toMatch(/\n\s+at /);
  console.log({ faults, ...(await rig.check()) });
});

test("SIGTERM lets running streams finish, and what they leave is stored", async () => {
  const rig = await startRig();
  const [server, sessions] = [await rig.serve(), [rig.session(), rig.session(), rig.session()]];
  await take(6, sessions, server.url);
  const { script } = rig.provider;
  let waiting = 0;
  rig.provider.script = async (call) => {
    if (++waiting === sessions.length) server.child.kill("SIGTERM");
    await expect.poll(() => server.log, { timeout: 30_000 }).toContain("stopping");
    return script(call);
  };
  await take(1, sessions, server.url);
  expect(await server.exited).toEqual([0, null]);
  expect((await rig.cli.json("stats")).billed.replies).toBe(rig.provider.billed.length);
  await take(3, sessions, (await rig.serve()).url);
  await rig.check();
});

test("a connection that the upstream closes while the proxy is busy with a large request is not used", async () => {
  const rig = await startRig();
  const { url } = await rig.serve();
  let socket;
  rig.provider.raw = (outgoing) => {
    ({ socket } = outgoing);
    outgoing.end("{}");
  };
  await (await post(url + PATHS.anthropic, history("anthropic", 1))).text();
  const [{ request }] = historiesWith(HOSTILE_TEXTS["distinct names"](2e6));
  const upload = httpRequest(url + PATHS.anthropic, { method: "POST" }).end(JSON.stringify(request));
  const reply = once(upload, "response");
  await once(upload, "finish");
  expect(rig.provider.received).toHaveLength(1);
  socket.end();
  expect((await reply)[0].statusCode).toBe(200);
});
