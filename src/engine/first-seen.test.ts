import { expect, test } from "vitest";
import { readRequest } from "../formats/index.ts";
import { readFirstSeen } from "./first-seen.ts";
import { ReadingMemory } from "./memory.ts";

function setUp() {
  const [reader, stored, asked] = [new ReadingMemory().readerFor(), new Map(), []];
  const store = {
    async readFirstSeen(nodes) {
      asked.push(nodes.length);
      return stored;
    },
  };
  /** Reads the times of these messages, and then stores the new ones as seen `at` this time. */
  async function send(texts, at) {
    const messages = [...texts].map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
    const transcript = reader.buildTranscript("anthropic", readRequest("anthropic", { messages }));
    const times = await readFirstSeen(store, transcript);
    for (const { node } of transcript.messages) if (!stored.has(node)) stored.set(node, at);
    return times;
  }
  return { send, stored, asked };
}

test("the store is asked only from the last message that it knew", async () => {
  const { send, asked } = setUp();
  await send("abc", 1);
  await send("abcd", 2);
  expect(await send("abcde", 3)).toEqual([1, 1, 1, 2, undefined]);
  expect(asked).toEqual([3, 4, 3]);
});

test("a history that was forgotten and stored again has its new times", async () => {
  const { send, stored } = setUp();
  await send("abc", 1);
  await send("abc", 2);
  for (const node of stored.keys()) stored.set(node, 9);
  expect(await send("abc", 3)).toEqual([9, 9, 9]);
});

test("a branch has its own times from where it parts", async () => {
  const { send } = setUp();
  await send("abc", 1);
  await send("axc", 2);
  await send("abc", 3);
  expect(await send("axc", 4)).toEqual([1, 2, 2]);
});
