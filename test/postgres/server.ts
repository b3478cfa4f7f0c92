import { exec } from "node:child_process";
import { randomBytes } from "node:crypto";
import { promisify } from "node:util";
import pg from "pg";

const { TEST_PG_URL, TEST_PG_CTL } = process.env;
if (!TEST_PG_URL) throw new Error("this needs a server: run it through test/postgres/with-server.sh");

export async function query(url, text, values = undefined) {
  const client = new pg.Client(url);
  await client.connect();
  return client.query(text, values).finally(() => client.end());
}

/** The URL of a new, empty database. */
export async function newDatabase() {
  const name = `test_${randomBytes(6).toString("hex")}`;
  await query(TEST_PG_URL, `CREATE DATABASE ${name}`);
  return TEST_PG_URL.replace(/postgres$/, name);
}

export const pgCtl = (args) => promisify(exec)(`${TEST_PG_CTL} ${args}`);
