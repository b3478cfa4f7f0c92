import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { TLSSocket } from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { createLeantail } from "../../src/index.ts";
import { makeCertificate } from "../support/company.ts";
import { newDatabase } from "./server.ts";

/** A new database behind a pooler that takes only TLS, with a certificate from an authority of its own. */
async function behindPooler() {
  const [url, { cert, key }] = [new URL(await newDatabase()), makeCertificate()];
  const { port } = url;
  const server = createServer(async (socket) => {
    await once(socket, "data");
    socket.write("S");
    const client = new TLSSocket(socket, { isServer: true, cert: readFileSync(cert), key: readFileSync(key) });
    const onward = connect(port, "127.0.0.1");
    client.on("error", () => {}).on("close", () => onward.destroy());
    client.pipe(onward.on("error", () => {})).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  url.port = server.address().port;
  return { url, cert };
}

const open = async (store) => (await createLeantail({ store })).close();

test("sslmode means what it does to psql", async () => {
  const { url, cert } = await behindPooler();
  for (const query of ["require", "prefer", "no-verify", `verify-ca&sslrootcert=${cert}`])
    await open(`${url}?sslmode=${query}`);
  for (const query of [
    "verify-full",
    "verify-ca",
    `require&sslrootcert=${makeCertificate().cert}`,
    "verify-full&sslrootcert=system",
  ])
    await expect(open(`${url}?sslmode=${query}`)).rejects.toThrow("sslrootcert=FILE");
});

test("psql's variables count too", async () => {
  const { url } = await behindPooler();
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("PGSSLMODE", "require");
  await open(url.href);
  vi.stubEnv("PGSSLROOTCERT", makeCertificate().cert);
  await expect(open(url.href)).rejects.toThrow("sslrootcert=FILE");
});
