import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { put } from "../support/installed.ts";
import { output, stringsIn } from "../support/payloads.ts";
import { blocksAfter, FACTS } from "../support/reminders.ts";
import { CASES } from "./cases.ts";
import { directModel } from "./directed-model.ts";
import { setUp } from "./set-up.ts";

const [{ fact, question }] = FACTS;

// Each run has a proxy of its own, so each is a restart.
test.each(["Claude Code", "Codex"])(
  "after its own compaction %s is reminded of what it read, and the reminder outlasts a restart",
  async (name) => {
    const agent = CASES[name];
    const { provider, cwd, start, lastCall } = await setUp(agent);
    const model = directModel(provider);
    put(cwd, "notes.txt", output("notes", 300, fact));
    async function run(args, play = function* () {}) {
      model.main = play();
      await start(process.execPath, [CLI, "run", "--upstream", provider.url, agent.name, ...agent.start, ...args]);
      expect(model.fault).toBeUndefined();
      return lastCall();
    }
    const linesOf = ({ request }) =>
      stringsIn(request).filter((text) => /^\[leantail: .*session_search can find/.test(text));

    const compacted = await run(["Read the notes."], function* () {
      yield { calls: [agent.shell("cat notes.txt")] };
      for (const command of ["pwd", "date", "uname", "id"]) yield { calls: [agent.shell(command)] };
      yield { calls: [agent.shell("true")], fillsWindow: true };
    });
    expect([model.kinds.includes("compaction"), linesOf(compacted).length]).toEqual([true, 1]);

    const reminder = blocksAfter(await run([...agent.resume, question]), question);
    expect(reminder).toEqual([expect.stringContaining(fact)]);
    const later = await run([...agent.resume, "Thanks."]);
    expect([blocksAfter(later, question), linesOf(later)]).toEqual([reminder, linesOf(compacted)]);
  },
);
