import { join } from "node:path";
import { afterAll } from "vitest";
import { commandLine } from "../support/cli.ts";
import { listening } from "../support/proxy.ts";

/**
 * One store and one server for all the tests of a file that only read. `fill` is given the store's file, in the first
 * test that asks for them.
 */
export function shareDashboard(fill) {
  let [started, stop] = [];
  afterAll(() => void stop?.());
  async function start() {
    const cli = commandLine();
    await fill(join(cli.home, "leantail.db"));
    const { url } = await listening({ ...cli, whenDone: (kill) => (stop = kill) }, "dashboard", "--no-open").ready;
    return { cli, url };
  }
  return () => (started ??= start());
}
