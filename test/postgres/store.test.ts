import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { createLeantail } from "../../src/index.ts";
import { migrate } from "../../src/store/postgres/migrations.ts";
import { Agent, EAGER } from "../support/agent.ts";
import { output, textOf } from "../support/payloads.ts";
import { storeContract } from "../support/store-contract.ts";
import { newDatabase, query } from "./server.ts";

storeContract({
  newLocation: newDatabase,
  async versionOne() {
    const url = await newDatabase();
    await query(url, gunzipSync(readFileSync(new URL("../fixtures/v1/postgres.sql.gz", import.meta.url))).toString());
    return url;
  },
  dumpText: (url) => execFileSync("pg_dump", [url], { encoding: "utf8", maxBuffer: 1e9 }),
});

async function connect(url) {
  const client = new pg.Client(url);
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

test("replicas that start together run each migration once", async () => {
  const url = await newDatabase();
  const clients = await Promise.all([1, 2, 3, 4, 5, 6].map(() => connect(url)));
  const first = "CREATE TABLE notes (n int); INSERT INTO notes VALUES (1)";
  for (const migrations of [[first], [first, "UPDATE notes SET n = n + 1"]])
    await Promise.all(clients.map((client) => migrate(client, migrations)));
  expect((await query(url, "SELECT n FROM leantail.notes")).rows).toEqual([{ n: 2 }]);
  await query(url, "INSERT INTO leantail.migrations (version) SELECT generate_series(900, 999)");
  await expect(createLeantail({ store: url })).rejects.toThrow("upgrade leantail");
});

test("an error names the server and the remedy, and never the password", async () => {
  const url = `${(await newDatabase()).replace("@", ":hunter2@")}_missing?password=hunter3`;
  const error = await createLeantail({ store: url }).catch((thrown) => thrown);
  expect(error).toMatchObject({
    code: "store_unavailable",
    message: expect.stringMatching(/127\.0\.0\.1.*create the database/),
  });
  expect(error.message).not.toContain("hunter");
  const odd = `${url.replace(/\?.*/, "")}?user=ann@corp&password=hunter4`;
  expect((await createLeantail({ store: odd }).catch((thrown) => thrown)).message).not.toContain("hunter");
});

test("a replica starts on a current store while another is frozen under the lock for migrations", async () => {
  const url = await newDatabase();
  const frozen = await connect(url);
  await migrate(frozen);
  await frozen.query("SELECT pg_advisory_lock(x'4c4e544c'::int, 0)");
  const lean = await createLeantail({ store: url });
  onTestFinished(lean.close);
  expect(await lean.search({ query: "anything" })).toEqual([]);
});

test("while another transaction holds its locks, a request goes on with its last cut", async () => {
  const agent = await (await Agent.start({ store: await newDatabase(), config: { eviction: EAGER } })).work(4);
  const before = await agent.send();
  const other = await connect(agent.store);
  await other.query("BEGIN; LOCK leantail.nodes IN EXCLUSIVE MODE");
  expect(agent.extends(await agent.pad(3).send(), before)).toBe(true);
  expect(agent.warnings).toEqual([expect.stringContaining("end the transaction that holds its locks")]);
  await other.query("ROLLBACK");
  expect(textOf(await agent.pad(1).send())).not.toContain(output("step 4"));
});
