import { expect, onTestFinished, test } from "vitest";
import { leantail } from "../../src/ai-sdk.ts";
import { runWithoutSqlite } from "../support/bare-app.ts";
import { serverlessContract } from "../support/serverless-contract.ts";
import { newDatabase, query } from "./server.ts";

serverlessContract({ newLocation: newDatabase });

test.each([
  [undefined, 4],
  [1, 1],
])("with connections set to %s, 40 requests at once that each name the store take %i", async (connections, most) => {
  const store = await newDatabase();
  const model = { modelId: "gpt-5.5", doGenerate: async () => ({ content: [] }) };
  const requests = Array.from({ length: 40 }, (_, index) => {
    const { middleware, close } = leantail({ store, connections, sessionId: `chat-${index}` });
    onTestFinished(close);
    const prompt = [{ role: "user", content: [{ type: "text", text: `Hello ${index}.` }] }];
    return middleware.wrapGenerate({ model, params: { prompt } });
  });
  await Promise.all(requests);
  const counts = `SELECT (SELECT count(*) FROM leantail.sessions)::int AS sessions, count(*)::int AS connections
    FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'leantail'`;
  expect((await query(store, counts)).rows).toEqual([{ sessions: 40, connections: most }]);
});

test("an app with no SQLite works through every entry, and nothing holds its process", async () => {
  const source = `
    import { execFileSync } from "node:child_process";
    import { createLeantail } from "leantail";
    import "leantail/ai-sdk";
    import "leantail/fetch";
    import "leantail/langchain";
    const store = ${JSON.stringify(await newDatabase())};
    const lean = await createLeantail({ store });
    const request = { model: "gpt-5.5", messages: [{ role: "user", content: "My code is zanzibar." }] };
    await lean.assemble({ format: "openai-chat", request, sessionId: "chat" });
    const hits = await lean.search({ query: "zanzibar" });
    const holding = process.getActiveResourcesInfo().filter((name) => /Timeout|Immediate|TCP/.test(name));
    const listed = execFileSync(process.execPath, ["node_modules/leantail/dist/cli.js", "sessions", "--store", store]);
    const sqlite = await import("better-sqlite3").catch(({ code }) => code);
    console.log(JSON.stringify([hits.length, holding, String(listed).includes("chat"), sqlite]));`;
  expect(JSON.parse(await runWithoutSqlite(source))).toEqual([1, [], true, "ERR_MODULE_NOT_FOUND"]);
});
