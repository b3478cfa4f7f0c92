import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createServer as createTlsServer } from "node:tls";
import { onTestFinished } from "vitest";
import { listen } from "./provider.ts";
import { scratchFolder } from "./scratch-home.ts";

// A company's network, on loopback. Each part leads to the one server that it is given, whatever it is asked for.

/** A certificate for 127.0.0.1 that is its own authority. */
export function makeCertificate(folder = scratchFolder()) {
  const [cert, key] = [join(folder, "company.pem"), join(folder, "company.key")];
  const args =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=company -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...args.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  return { cert, key, folder };
}

function pipeTo(url, client) {
  const onward = connect(new URL(url).port, "127.0.0.1");
  for (const socket of [client, onward]) socket.on("error", () => {});
  client.pipe(onward).pipe(client);
}

async function open(server) {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

/** The URL of a server behind TLS. With `client`, it admits only the holder of that certificate. */
export async function behindTls(url, { cert, key }, client = undefined) {
  const admits = client && { requestCert: true, ca: readFileSync(client.cert) };
  const options = { cert: readFileSync(cert), key: readFileSync(key), ...admits };
  return `https://${await open(createTlsServer(options, (socket) => pipeTo(url, socket)))}`;
}

/** An HTTP proxy that forwards to `plain`, and tunnels to `secure`. */
export async function httpProxy({ plain, secure }) {
  const asked = [];
  const note = ({ method, url, headers }) => asked.push({ method, url, login: headers["proxy-authorization"] });
  const { server, url } = await listen((incoming, outgoing) => {
    note(incoming);
    const { method, headers } = incoming;
    const answer = (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    incoming.pipe(request(plain + new URL(incoming.url).pathname, { method, headers }, answer));
  });
  server.on("connect", (incoming, client) => {
    note(incoming);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeTo(secure, client);
  });
  return { url, asked };
}

export async function socksProxy(url) {
  const asked = [];
  const host = await open(
    createServer(async (client) => {
      await once(client, "data");
      client.write(Uint8Array.of(5, 0));
      asked.push(...(await once(client, "data")));
      client.write(Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      pipeTo(url, client);
    }),
  );
  return { host, asked };
}
