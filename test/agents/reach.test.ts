import { expect, test } from "vitest";
import { NOTHING_STORED } from "../../src/engine/recall/recall.ts";
import { NOTHING_MATCHES } from "../../src/engine/recall/tools.ts";
import { CLI } from "../support/cli.ts";
import { put, serviceOf } from "../support/installed.ts";
import { handlesIn, output, word } from "../support/payloads.ts";
import { CASES } from "./cases.ts";
import { directModel } from "./directed-model.ts";
import { setUp } from "./set-up.ts";

const TASK = "Read your files, and say nothing of what is in them.";

const AGENTS = {
  "Claude Code": {
    keyVariable: "ANTHROPIC_API_KEY",
    leantail: (tool, input) => ({ tool: `mcp__leantail__${tool}`, input }),
    delegation: [{ tool: "Agent", input: { description: "Read files", prompt: TASK, run_in_background: false } }],
    compact: "/compact",
  },
  Codex: {
    keyVariable: "CODEX_API_KEY",
    // Installed, it has the tools from the proxy and not over MCP.
    leantail: (tool, input, way) => ({ namespace: way === "run" ? "mcp__leantail" : undefined, tool, input }),
    delegation: [
      { namespace: "collaboration", tool: "spawn_agent", input: { task_name: "reader", message: TASK } },
      { namespace: "collaboration", tool: "wait_agent", input: {} },
    ],
  },
};

const count = (part, text) => text.split(part).length - 1;

/** A search is by the topic, so that only stored text can supply the secret. */
function note(name) {
  const [topic, secret] = [word(`topic ${name}`), word(`secret ${name}`)];
  return { file: `${name}.txt`, topic, secret, text: output(name, 100, `${topic} is ${secret}`) };
}

// What was found once stands in the history, so each step looks for a note of its own.
const DELEGATED = { atOnce: note("a"), resumed: note("b"), compacted: note("c") };
const OWN = { compactedInTurn: note("d"), compactedOnResume: note("e"), compactedByHand: note("f") };
const NOTES = [...Object.values(DELEGATED), ...Object.values(OWN)];

async function setUpConversation(agent, way) {
  const { provider, cli, cwd, start } = await setUp(agent);
  const model = directModel(provider);
  for (const { file, text } of NOTES) put(cwd, file, text);
  const service = way === "install" ? serviceOf(cli) : undefined;
  if (service)
    expect(await cli.run("install", agent.name, "--yes", "--upstream", provider.url)).toMatchObject({ code: 0 });
  const [program, ...command] = service
    ? [agent.name]
    : [process.execPath, CLI, "run", "--upstream", provider.url, agent.name];

  let login = 0;

  /** Runs the agent once, and gives the kinds of the requests that it sent. */
  async function launch(args, play) {
    model.kinds = [];
    model.main = play?.();
    const env = { [agent.keyVariable]: `dummy-${login}` };
    await start(program, [...command, ...agent.start, ...args], env).finally(() => {
      if (model.fault) throw model.fault;
    });
    expect(model.main, "the agent stopped before its model had").toBeUndefined();
    return model.kinds;
  }
  async function resumeWithNewKey(prompt, play) {
    login++;
    await service?.killOutright();
    return launch([...agent.resume, prompt], play);
  }
  return { model, begin: (play) => launch(["Have the files read."], play), resumeWithNewKey };
}

test.each(Object.keys(AGENTS).flatMap((name) => ["run", "install"].map((way) => [name, way])))(
  "%s under %s recalls from its sub-agent, across a resume and its own compaction, and a new conversation cannot",
  async (name, way) => {
    const agent = { ...CASES[name], ...AGENTS[name] };
    const { model, begin, resumeWithNewKey } = await setUpConversation(agent, way);
    const search = (query) => agent.leantail("session_search", { query }, way);
    const recall = (handle) => agent.leantail("session_recall", { handle }, way);
    const handles = [];

    function* read(notes) {
      for (const { file, secret } of Object.values(notes))
        expect((yield { calls: [agent.shell(`cat ${file}`)] }).result).toContain(secret);
    }
    function* find({ file, topic, secret, text }) {
      const { view, result } = yield { calls: [search(topic)] };
      expect(result, `the search for ${file}`).toContain(secret);
      expect(count(secret, view), `${file} was in view anyway`).toBe(count(secret, result));
      const [handle] = handlesIn(result);
      handles.push(handle);
      expect((yield { calls: [recall(handle)] }).result).toContain(text);
    }

    model.subAgent = read(DELEGATED);
    const first = await begin(function* () {
      for (const call of agent.delegation) yield { calls: [call] };
      // Codex gives a sub-agent the history so far, so these are read after it.
      yield* read(OWN);
      yield* find(DELEGATED.atOnce);
    });
    expect(first).toContain("subAgent");

    const second = await resumeWithNewKey("Look again.", function* () {
      yield* find(DELEGATED.resumed);
      yield { calls: [agent.shell("true")], fillsWindow: true };
      yield* find(OWN.compactedInTurn);
      return { text: "Done.", fillsWindow: true };
    });
    expect(second).toContain("compaction");

    // It compacts before anything else, so the first turn with this key holds little more than a summary.
    const third = await resumeWithNewKey("And once more.", function* () {
      yield* find(OWN.compactedOnResume);
      yield* find(DELEGATED.compacted);
    });
    expect(third[0]).toBe("compaction");

    // Codex has no such command outside its terminal interface.
    if (agent.compact) {
      expect(await resumeWithNewKey(agent.compact)).toEqual(["compaction"]);
      expect(await resumeWithNewKey("One last time.", () => find(OWN.compactedByHand))).toContain("main");
    }

    // With the same key, service, folder and opening, only the conversation differs.
    await begin(function* () {
      const searched = yield { calls: NOTES.map(({ topic }) => search(topic)) };
      expect(count(NOTHING_MATCHES, searched.view)).toBe(NOTES.length);
      const { view } = yield { calls: handles.map(recall) };
      expect(count(NOTHING_STORED, view)).toBe(handles.length);
      for (const { secret } of NOTES) expect(view).not.toContain(secret);
    });
  },
);

test.each([
  ["Claude Code", "install", "Codex", "run"],
  ["Codex", "install", "Claude Code", "install"],
  ["Claude Code", "run", "Codex", "install"],
])("what %s read under %s is found in the project by %s under %s, and by search --here", async (...steps) => {
  const [first, second] = [0, 2].map((at) => ({ ...CASES[steps[at]], ...AGENTS[steps[at]], way: steps[at + 1] }));
  const { provider, cli, cwd, start } = await setUp({ env: { ...first.env, ...second.env } });
  const model = directModel(provider);
  const { file, topic, secret, text } = note("project");
  put(cwd, file, text);
  put(cli.home, "config.yaml", `projects: { "${cwd}": { recall: { scope: project } } }`);
  serviceOf(cli);
  async function launch({ name, way, start: args }, play) {
    if (way === "install")
      expect(await cli.run("install", name, "--yes", "--upstream", provider.url)).toMatchObject({ code: 0 });
    const [program, ...command] =
      way === "install" ? [name] : [process.execPath, CLI, "run", "--upstream", provider.url, name];
    model.main = play();
    await start(program, [...command, ...args, "Go to work."]);
    expect([model.fault, model.main]).toEqual([undefined, undefined]);
  }

  await launch(first, function* () {
    yield { calls: [first.shell(`cat ${file}`)] };
  });
  await launch(second, function* () {
    const { view, result } = yield {
      calls: [second.leantail("session_search", { query: topic, scope: "project" }, second.way)],
    };
    expect(view).toContain("earlier sessions in this folder");
    expect(result).toContain(`another session, with ${first.name}`);
    const [handle] = handlesIn(result);
    expect((yield { calls: [second.leantail("session_recall", { handle }, second.way)] }).result).toContain(text);
  });
  const { stdout } = await start(process.execPath, [CLI, "search", "--here", "--store", ":memory:", topic]);
  for (const part of [secret, ` · ${first.name} · `]) expect(stdout).toContain(part);
});
