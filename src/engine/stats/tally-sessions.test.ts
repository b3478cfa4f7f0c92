import { expect, test } from "vitest";
import { parseConfig } from "../../base/config/parse-config.ts";
import { tallySessions } from "./tally-sessions.ts";

test.each([100, 3000])("%i long sessions are read in ten parts", async (count) => {
  const parts = [];
  const ledgers = async (ids) => {
    parts.push(ids.length);
    return new Map(ids.map((id) => [id, { views: [], bills: [] }]));
  };
  const sessions = Array.from({ length: count }, (_, index) => ({ id: `s${index}`, revision: 5000 }));
  const all = await tallySessions({ store: { ledgers }, sessions, config: parseConfig({}).config });
  expect([all.size, parts]).toEqual([count, Array(10).fill(count / 10)]);
});
