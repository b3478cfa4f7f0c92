import { scriptedSession } from "../../src/cli/demo/scripted-session.ts";
import { jsonl } from "./logs.ts";

const FIXED_TOKENS = 8000;
const SUMMARY_TOKENS = 2000;

/**
 * A Claude Code log of the scripted session on Sonnet 4.6, by an agent that compacts at this size. `dollars` is what
 * its input cost, with each compaction as a read from the cache. `alter` may change the usage of a call.
 */
export function billedLog({ turns, compactsAt = Infinity, day = 0, alter = (usage, _call) => usage }) {
  const { items, times } = scriptedSession(turns);
  const records = [];
  let [size, cached, last, units, call] = [FIXED_TOKENS, 0, 0, 0, 0];
  const add = (record, index) =>
    records.push({
      uuid: `u${records.length}`,
      parentUuid: records.at(-1)?.uuid ?? null,
      sessionId: `day-${day}`,
      timestamp: new Date(times[index] + day * 86_400_000).toISOString(),
      ...record,
    });
  for (const [index, item] of items.entries()) {
    if (item.role === "assistant") {
      if (size > compactsAt) {
        add({ type: "system", subtype: "compact_boundary" }, index);
        units += last * 0.1;
        [size, cached] = [FIXED_TOKENS + SUMMARY_TOKENS, FIXED_TOKENS];
      }
      const counts = { cache_read_input_tokens: cached, cache_creation_input_tokens: size - cached };
      const usage = alter({ input_tokens: 0, ...counts, output_tokens: 100 }, call++);
      units += usage.input_tokens + usage.cache_read_input_tokens * 0.1 + usage.cache_creation_input_tokens * 1.25;
      add({ type: "assistant", message: { ...item, id: `m${index}`, model: "claude-sonnet-4-6", usage } }, index);
      [cached, last] = [size, size];
    } else add({ type: "user", message: item }, index);
    size += Math.round(JSON.stringify(item.content).length / 3);
  }
  return { records, text: jsonl(...records), dollars: (3 * units) / 1e6 };
}
