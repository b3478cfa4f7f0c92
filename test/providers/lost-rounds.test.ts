import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { conversation, proxied } from "../support/proxy.ts";
import { scratchFile } from "../support/scratch-home.ts";

test.each([false, true])(
  "reasoning whose recall round only another replica knows is refused once and repaired, streamed: %s",
  async (streamed) => {
    const replies = [
      { thinking: "Look it up.", calls: [{ tool: "session_search", input: { query: "build" } }] },
      { thinking: "Now work.", calls: [{ tool: "Bash", input: { command: "ls" } }] },
    ];
    const [location, beforeOutage] = [scratchFile(), scratchFile()];
    const script = () => {
      // The second replica sees the store as if it had gone down during the first round.
      if (replies.length === 2) new Database(location).exec(`VACUUM INTO '${beforeOutage}'`).close();
      return replies.shift();
    };
    const first = await proxied({ location, provider: { script } });
    const client = conversation({ format: "openai-responses", model: "gpt-5.5", streamed });
    await client.turn(first.url);

    const second = await proxied({ location: beforeOutage });
    for (const _ of [1, 2]) expect((await client.turn(second.url)).text).toBe("Done.");
    expect(second.provider.refusals).toEqual([expect.stringContaining("without its required following item")]);
  },
);
