import { expect, test, vi } from "vitest";
import { PATHS } from "../../../test/support/provider.ts";
import { history, proxied } from "../../../test/support/proxy.ts";
import { parseConfig } from "../../base/config/parse-config.ts";
import { readSession } from "./session-status.ts";

test("a ledger is read again only after a call, or under other settings", async () => {
  const { store, post } = await proxied();
  const call = async (turns) => {
    const headers = { "x-leantail-session": "s" };
    await (await post(PATHS.anthropic, history("anthropic", turns), { headers })).text();
    await expect.poll(async () => (await store.ledger("s")).bills.length).toBe(turns);
  };
  const status = async (settings = {}) =>
    (await readSession({ store, config: parseConfig(settings).config }, "s")).status;
  const reads = vi.spyOn(store, "ledgers");
  await call(1);
  const first = await status();
  expect([await status(), reads.mock.calls.length]).toEqual([first, 1]);
  await call(2);
  expect((await status()).tokensBefore).toBeGreaterThan(first.tokensBefore);
  await status({ models: { "claude-sonnet-4-6": { input_price: 1 } } });
  expect(reads).toHaveBeenCalledTimes(3);
});
