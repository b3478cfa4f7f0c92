import { expect, test } from "vitest";
import { withUsualCache } from "../../agents/logs/recording.ts";
import { parseConfig } from "../../base/config/parse-config.ts";
import { replay } from "./replay.ts";

const MODEL = "claude-sonnet-4-6";

/** Two calls with a prompt of about 10,000 tokens, and a pause between them. */
const pausing = (minutes, fields = {}) => ({
  wire: "anthropic",
  fields: { model: MODEL, ...fields },
  items: ["word ".repeat(6000), "Yes.", "Go on.", "Done."].map((content, index) => ({
    role: index % 2 ? "assistant" : "user",
    content,
  })),
  times: [],
  calls: [0, 1].map((call) => ({
    at: 1 + call * minutes * 60_000,
    model: MODEL,
    length: 1 + call * 2,
    promptTokens: 0,
  })),
  toolCalls: 0,
  hostCompactions: 0,
});
const play = async (recording, settings = {}, more = {}) =>
  (await replay({ recording, config: parseConfig(settings).config, ...more })).replay;
const inThousands = ({ keepAlive }) =>
  keepAlive.map(({ minutes, pings, bill }) => [minutes, pings, Math.round(bill / 1000)]);

test("each length pays for its pings, those after the last call too, and spares the write only if it bridges the pause", async () => {
  expect(inThousands(await play(pausing(15)))).toEqual([
    [0, 0, 26],
    [10, 2 + 2, 30],
    [20, 3 + 4, 21],
    [30, 3 + 7, 24],
    [45, 3 + 10, 27],
  ]);
});

test("the main figure follows the setting", async () => {
  const { leantail, keepAlive } = await play(pausing(15), { cache: { keep_alive_minutes: 20 } });
  expect(leantail.bill).toBe(keepAlive[2].bill);
});

test("a sub-agent gets no pings, and nor does a cache of an hour, unless it is played with the usual one", async () => {
  const hourly = pausing(15, { cache_control: { type: "ephemeral", ttl: "1h" } });
  const played = [play(pausing(15), {}, { isSubAgent: true }), play(hourly), play(withUsualCache(hourly))];
  expect((await Promise.all(played)).map(({ keepAlive }) => keepAlive[2].pings)).toEqual([0, 0, 7]);
});
