import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import { BodyBuffers } from "./body-buffers.ts";

const SIZE = 2 ** 21;

/** A request whose body is all this letter, and whose job runs until `endJob`. */
function receive(buffers, letter) {
  const reply = new EventEmitter();
  const step = buffers.stepFor(SIZE, reply);
  const chunks = [0, 1].map(() => Buffer.alloc(SIZE / 2, letter));
  const call = { body: chunks.map((chunk) => step.keep?.(chunk) ?? chunk) };
  let finish;
  const job = step.prepare?.(call, () => new Promise((resolve) => (finish = resolve)));
  return { call, step, close: () => reply.emit("close"), endJob: () => Promise.all([finish(), job]) };
}

const holdsOnly = (chunks, letter) => Buffer.concat(chunks).equals(Buffer.alloc(SIZE, letter));

test("bodies in flight keep their own bytes, though there are more than buffers", () => {
  const buffers = new BodyBuffers();
  const requests = [..."abcde"].map((letter) => ({ letter, ...receive(buffers, letter) }));
  for (const { call, letter } of requests) expect(holdsOnly(call.body, letter)).toBe(true);
});

test("a job that outlasts its client still reads that client's bytes", () => {
  const buffers = new BodyBuffers();
  const first = receive(buffers, "a");
  const read = [...first.call.body];
  first.close();
  receive(buffers, "b");
  expect(holdsOnly(read, "a")).toBe(true);
});

test("a buffer is used again once its request is over, and that request can no longer reach it", async () => {
  const buffers = new BodyBuffers();
  const first = receive(buffers, "a");
  const [{ buffer }] = first.call.body;
  await first.endJob();
  first.close();
  const second = receive(buffers, "b");
  expect(second.call.body[0].buffer).toBe(buffer);
  expect(first.call.body).toEqual([]);
  expect(() => first.step.keep(Buffer.from("late"))).toThrow("closed");
  await expect(first.step.prepare(first.call, async () => {})).rejects.toThrow("closed");
  expect(holdsOnly(second.call.body, "b")).toBe(true);
});

test("what was forgotten stays in no spare buffer", async () => {
  const buffers = new BodyBuffers();
  const first = receive(buffers, "a");
  const read = [...first.call.body];
  await first.endJob();
  first.close();
  buffers.clear();
  expect(holdsOnly(read, 0)).toBe(true);
});
