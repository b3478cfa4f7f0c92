import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { query } from "./server.ts";

const UNPACKED = join(import.meta.dirname, "../../node_modules/.cache/pgbouncer/usr");

async function findFreePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/**
 * The real PgBouncer in transaction mode, for one test. Gives the URL of this database through it. Each transaction gets
 * the next of a few connections, so whatever one leaves behind is met by another client.
 */
export async function behindPgBouncer(direct) {
  const [url, port, folder] = [new URL(direct), await findFreePort(), mkdtempSync(join(tmpdir(), "pgbouncer-"))];
  const settings = `[databases]
* = host=127.0.0.1 port=${url.port} user=${url.username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
server_login_retry = 1
`;
  chmodSync(folder, 0o755);
  writeFileSync(join(folder, "pgbouncer.ini"), settings);
  const lib = join(UNPACKED, "lib");
  const env = {
    PATH: `${process.env.PATH}:/usr/sbin:${UNPACKED}/sbin`,
    LD_LIBRARY_PATH: (existsSync(lib) ? readdirSync(lib) : []).map((name) => join(lib, name)).join(":"),
  };
  // It refuses to run as root.
  const args = [...(process.getuid() ? [] : ["--user", "postgres"]), "--quiet", "pgbouncer.ini"];
  const child = spawn("pgbouncer", args, { cwd: folder, env, stdio: "inherit" });
  await once(child, "spawn").catch(() => Promise.reject(new Error("run test/postgres/install-pgbouncer.sh first")));
  onTestFinished(() => {
    child.kill("SIGKILL");
    rmSync(folder, { recursive: true });
  });
  url.port = port;
  await expect.poll(() => query(url.href, "SELECT")).toBeDefined();
  return url.href;
}
