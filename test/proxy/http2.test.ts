import { once } from "node:events";
import { connect } from "node:http2";
import { createConnection } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { png } from "../support/payloads.ts";
import { PATHS } from "../support/provider.ts";
import { history, proxied } from "../support/proxy.ts";
import { WIRES } from "../support/wires.ts";

function open(url) {
  const session = connect(url).on("error", () => {});
  onTestFinished(() => session.destroy());
  const send = (request, headers) =>
    session.request({ ":method": "POST", ":path": PATHS.anthropic, ...headers }).end(JSON.stringify(request));
  return { session, send };
}

test("a large request over HTTP/2 is relayed, and the proxy closes once its reply has ended", async () => {
  let answer;
  const script = () => new Promise((resolve) => (answer = resolve));
  const { url, provider, close, logged } = await proxied({ provider: { script } });
  const image = png(640, 480, 1e6);
  const reply = text(
    open(url).send(history("anthropic", 1, { stream: true, more: WIRES.anthropic.user("See.", image) })),
  );
  await expect.poll(() => answer, { timeout: 20_000 }).toBeDefined();
  const closed = close();
  answer({ text: "Seen." });
  expect(await reply).toMatch(/Seen\..*message_stop/s);
  expect([String(provider.received[0].bytes).includes(image), logged]).toEqual([true, []]);
  await closed;
});

test.each(["stream", "session"])("a client that drops its %s of HTTP/2 ends the call upstream", async (dropped) => {
  let ended;
  const raw = (outgoing) => {
    ended = once(outgoing, "close");
    outgoing.writeHead(200, { "content-type": "text/event-stream" }).write(": open\n\n");
  };
  const { url, logged } = await proxied({ provider: { raw } });
  const { session, send } = open(url);
  const stream = send(history("anthropic", 1, { stream: true })).on("error", () => {});
  await once(stream, "data");
  ({ stream, session })[dropped].destroy();
  await ended;
  expect([(await fetch(`${url}/healthz`)).status, logged]).toEqual([200, []]);
});

test("over HTTP/2 too, the proxy answers only to loopback names", async () => {
  const { url, provider } = await proxied();
  const [headers] = await once(open(url).send(history("anthropic", 1), { ":authority": "page.example" }), "response");
  expect([headers[":status"], provider.received]).toEqual([403, []]);
});

test("bytes that are neither version of HTTP get a 400", async () => {
  const { port } = new URL((await proxied()).url);
  expect(await text(createConnection(Number(port), "127.0.0.1").end("nonsense\r\n\r\n"))).toMatch(/^HTTP\/1.1 400/);
});

test("over HTTP/2 too, a web page and a body past the limit are refused", async () => {
  const { url, provider } = await proxied({ config: { limits: { body_mb: 1 } } });
  const { send } = open(url);
  const [fromPage] = await once(send(history("anthropic", 1), { origin: "https://page.example" }), "response");
  const [tooLarge] = await once(send("x".repeat(2e6)), "response");
  expect([fromPage[":status"], tooLarge[":status"], provider.received]).toEqual([403, 413, []]);
});

test("a reply that HTTP/2 cannot carry ends only its own stream", async () => {
  const replies = [
    [999, {}],
    [200, { "http2-settings": "AAMAAABk" }],
  ];
  const { url } = await proxied({ provider: { raw: (outgoing) => outgoing.writeHead(...replies.shift()).end("{}") } });
  const { session } = open(url);
  const list = () => text(session.request({ ":path": "/v1/models" }));
  await list().catch(() => {});
  expect(await list()).toBe("{}");
});

test("a client of HTTP/2 that never closes its side does not keep the proxy open", async () => {
  const { url, close } = await proxied();
  const socket = createConnection({ port: Number(new URL(url).port), host: "127.0.0.1", allowHalfOpen: true });
  onTestFinished(() => socket.destroy());
  socket.write("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0");
  await once(socket, "data");
  await expect(close()).resolves.toBeUndefined();
});
