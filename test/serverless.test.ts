import { createHook } from "node:async_hooks";
import { expect, test } from "vitest";
import { createLeantail } from "../src/index.ts";
import { runWithoutSqlite } from "./support/bare-app.ts";
import { openLibrary, send } from "./support/chats.ts";
import { output } from "./support/payloads.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { serverlessContract } from "./support/serverless-contract.ts";

serverlessContract({ newLocation: async () => scratchFile() });

test("the library sets no timer that would start work later", async () => {
  const timers = [];
  function init(_id, type, _trigger, timer) {
    // The caches' clocks start no work.
    const { stack } = new Error();
    if (type === "Timeout" && !stack.includes("lru-cache") && /src\/(store|engine)/.test(stack)) timers.push(timer);
  }
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 20;
  const hook = createHook({ init }).enable();
  try {
    const { lean } = await openLibrary({ store: scratchFile() });
    await send(lean, [output("log", 170_000)]);
  } finally {
    hook.disable();
    Error.stackTraceLimit = stackTraceLimit;
  }
  expect(timers.filter((timer) => !timer._destroyed)).toEqual([]);
});

test.each([0, 1.5, "4"])("%j connections are refused", async (connections) => {
  await expect(createLeantail({ store: ":memory:", connections })).rejects.toThrow("connections must be");
});

test("where SQLite is not installed, a file as the store fails with what to do", async () => {
  const source = `
    import { createLeantail } from "leantail";
    await createLeantail({ store: "agent.db" }).catch(({ code, message }) => console.log(code, message));`;
  expect(await runWithoutSqlite(source)).toMatch(/^store_unavailable .*npm install better-sqlite3.*postgres:/);
});
