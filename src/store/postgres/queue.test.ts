import { expect, test, vi } from "vitest";
import { Silence } from "./deadline.ts";
import { connectionQueue } from "./queue.ts";

/** Queues 50 pieces of work on two connections. Gives how many ran, and how many failed. */
async function runAll(work) {
  const [inTurn, counted] = [connectionQueue(2), vi.fn(work)];
  const outcomes = await Promise.allSettled(Array.from({ length: 50 }, (_, index) => inTurn(() => counted(index))));
  return [counted.mock.calls.length, outcomes.filter(({ status }) => status === "rejected").length];
}

const lockTimeout = () => Promise.reject(Object.assign(new Error("lock timeout"), { code: "55P03" }));

test("a server that does not answer fails the whole queue at once", async () => {
  expect(await runAll(() => Promise.reject(new Silence()))).toEqual([2, 50]);
});

test("so does a lock that holds up every connection", async () => {
  const [ran, failed] = await runAll(lockTimeout);
  expect([ran < 4, failed]).toEqual([true, 50]);
});

test("one lock timeout, or any other fault, fails only its own work", async () => {
  expect(await runAll(async (index) => index || lockTimeout())).toEqual([50, 1]);
  expect(await runAll(async (index) => index % 2 || Promise.reject(new Error("bad")))).toEqual([50, 25]);
});
