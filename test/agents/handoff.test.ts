import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { handoverIn } from "../support/handover.ts";
import { put } from "../support/installed.ts";
import { output, stringsIn } from "../support/payloads.ts";
import { blocksAfter, FACTS } from "../support/reminders.ts";
import { callTo, newestResult } from "../support/scripted-model.ts";
import { CASES } from "./cases.ts";
import { openTerminal } from "./open-terminal.ts";
import { onboardClaude, setUp } from "./set-up.ts";

const [{ fact, question }] = FACTS;
const GOAL = "Read the notes, and never touch vendor/.";
const CLOSING = "The notes are read. Next, rename the zanzibar module.";

/** How each first agent is pointed at the provider, with no leantail in between. */
const DIRECT = {
  "Claude Code": (url) => ({ args: [], env: { ANTHROPIC_BASE_URL: url } }),
  Codex: (url) => ({ args: ["-c", `openai_base_url="${url}/v1"`], env: {} }),
};

/** Has the provider play a generator, which yields each reply and gets back the next request's newest result. */
function play(provider, model) {
  provider.script = ({ request }) => ({
    thinking: "Hm.",
    ...(model.next(newestResult(request)).value ?? { text: "Done." }),
  });
}

/** The first agent's work, as the log that it left. It is done once, and each test gets a copy of the log. */
const logs = new Map();
async function workIn(name, { provider, cwd, cli, start }) {
  if (!logs.has(name)) {
    const agent = CASES[name];
    const { args, env } = DIRECT[name](provider.url);
    put(cwd, "notes.txt", output("notes", 1500, fact));
    const seen = {};
    play(
      provider,
      (function* () {
        seen.original = yield { calls: [agent.shell("cat notes.txt")] };
        yield { text: CLOSING };
      })(),
    );
    await start(agent.name, [...args, ...agent.start, GOAL], { ...agent.env, ...env });
    const [{ file }] = (await cli.json("replay")).sessions;
    logs.set(name, { ...seen, cwd, path: file.slice(cli.home.length), text: readFileSync(file, "utf8") });
  } else put(cli.home, logs.get(name).path, logs.get(name).text.replaceAll(logs.get(name).cwd, cwd));
  return logs.get(name).original;
}

test.each([
  ["Claude Code", "Codex"],
  ["Codex", "Claude Code"],
  ...["Claude Code", "Codex"].flatMap((first) => ["opencode", "pi"].map((second) => [first, second])),
])("work is handed from %s to %s, which recalls an original and keeps the hand-over", async (first, second) => {
  const agent = CASES[second];
  const rig = await setUp(agent);
  const { provider, cli, start, lastCall } = rig;
  const original = await workIn(first, rig);
  const before = provider.received.length;

  const seen = {};
  play(
    provider,
    (function* () {
      const [, search, recall] = /(\S+) searches it with this session, and (\S+) fetches/.exec(handoverIn(lastCall()));
      const found = yield { calls: [callTo(search, { query: fact })] };
      seen.recalled = yield { calls: [callTo(recall, { handle: /\br_[0-9a-f]{12}/.exec(found)[0] })] };
    })(),
  );
  const leantail = (...args) => start(process.execPath, [CLI, ...args]);
  const upstream = ["--upstream", provider.url];
  const { stderr } = await leantail("handoff", ...upstream, "--to", agent.name, "--", ...agent.start, question);
  expect(stderr).toMatch(new RegExp(`handing over \\S+ of ${CASES[first].name}`));

  const opening = provider.received.slice(before).find(({ request }) => request);
  const handover = handoverIn(opening);
  const [{ id }] = await cli.json("sessions");
  const exported = (await cli.run("export", id)).stdout.split("\n").filter(Boolean).map(JSON.parse);
  const stored = stringsIn(exported).find((text) => text.startsWith("This hand-over was written"));
  for (const text of [stored, GOAL, CLOSING]) expect(handover).toContain(text);
  expect(seen.recalled).toContain(original);
  expect(blocksAfter(opening, question)).toEqual([expect.stringContaining(fact)]);

  await leantail("run", ...upstream, agent.name, ...agent.start, ...agent.resume, "Anything else?");
  expect([stringsIn(lastCall().request).join(), handoverIn(lastCall())]).toEqual([
    expect.stringContaining("Anything else?"),
    handover,
  ]);
  expect(provider.refusals).toEqual([]);
});

test("in a terminal, work that is handed on waits for the user's first words, and /clear leaves it behind", async () => {
  const rig = await setUp(CASES["Claude Code"]);
  const { provider, lastCall } = rig;
  await workIn("Codex", rig);
  provider.script = () => ({ text: "Carrying on." });
  onboardClaude(rig);
  const before = lastCall();
  const command = ["handoff", "--upstream", provider.url, "--to", "claude", "--", "--permission-mode", "default"];
  const terminal = openTerminal(rig, [process.execPath, CLI, ...command]);
  const say = async (words) => {
    await terminal.type(words);
    const isTurn = ({ request }) => request?.tools?.length && stringsIn(request).join().includes(words);
    await expect.poll(() => provider.received.some(isTurn), { timeout: 30_000 }).toBe(true);
    await terminal.shows("Carrying on.");
    return handoverIn(provider.received.find(isTurn));
  };

  await terminal.shows("leantail is on");
  expect(lastCall()).toBe(before);
  expect(await say("What comes next?")).toContain(CLOSING);
  await terminal.type("/clear");
  await terminal.shows(/^(?!.*Carrying on)/s);
  expect(await say("Something new.")).toBeUndefined();
});

test("work that is handed to Gemini CLI, which sends no id and logs only a hash of its folder, can be handed on", async () => {
  const rig = await setUp({ env: { METADATA_SERVER_DETECTION: "none", GEMINI_API_KEY: "dummy" } });
  const { provider, start } = rig;
  await workIn("Codex", rig);
  provider.script = () => ({ text: "It is renamed." });
  const handoff = (...args) => start(process.execPath, [CLI, "handoff", ...args]);
  await handoff(
    "--upstream",
    provider.url,
    "--to",
    "gemini",
    "--",
    "--skip-trust",
    "-m",
    "gemini-4-neon",
    "-p",
    "Do it.",
  );
  expect([handoverIn(rig.lastCall()), provider.refusals]).toEqual([expect.stringContaining(CLOSING), []]);

  const { stdout, stderr } = await handoff();
  expect(stderr.match(/\b(gemini|codex)(?![\w-])/g)).toEqual(["gemini", "codex"]);
  expect(stdout).toMatch(/rename the zanzibar module[\s\S]*> Do it\.[\s\S]*It is renamed/);
});
