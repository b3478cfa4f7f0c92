import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { BodyRoom } from "./body-room.ts";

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
