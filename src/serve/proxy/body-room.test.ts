import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { BodyRoom, within } from "./body-room.ts";

const MB = 2 ** 20;
const never = new AbortController().signal;
const isWaiting = (growing) => Promise.race([growing.then(() => false), setImmediate(true)]);

test("bodies that are each half read cannot wait for one another", async () => {
  const room = new BodyRoom(() => 10 * MB);
  const [first, second] = [room.lease(never), room.lease(never)];
  await Promise.all([first.growTo(5 * MB), second.growTo(5 * MB)]);
  const growing = second.growTo(9 * MB);
  expect([await isWaiting(growing), await isWaiting(first.growTo(9 * MB))]).toEqual([true, false]);
  first.release();
  expect(await isWaiting(growing)).toBe(false);
});

test("a body whose client hangs up gives up its place in the queue", async () => {
  const [room, client] = [new BodyRoom(() => 10 * MB), new AbortController()];
  await room.lease(never).growTo(6 * MB);
  const leaving = room.lease(client.signal);
  const [given, next] = [leaving.growTo(6 * MB), room.lease(never).growTo(2 * MB)];
  expect(await isWaiting(next)).toBe(true);
  client.abort();
  await expect(given).rejects.toThrow();
  leaving.release();
  expect(await isWaiting(next)).toBe(false);
});

test("of many bodies that come together, as many as fit are read to their end", async () => {
  const room = new BodyRoom(() => 100 * MB);
  let whole = 0;
  async function upload() {
    const { onBytes } = within(room.lease(new AbortController().signal), 10 * MB);
    for (let bytes = MB / 4; bytes <= 10 * MB; bytes += MB / 4) await onBytes(bytes);
    whole++;
  }
  expect(await isWaiting(Promise.all(Array.from({ length: 20 }, upload)))).toBe(true);
  expect(whole).toBe(10);
});

test("a huge body that stalls early leaves room for the others", async () => {
  const room = new BodyRoom(() => 512 * MB);
  await within(room.lease(never), 511 * MB).onBytes(2 * MB);
  expect(await isWaiting(room.lease(never).growTo(400 * MB))).toBe(false);
});
