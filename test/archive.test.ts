import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Agent, EAGER } from "./support/agent.ts";
import { commandLine } from "./support/cli.ts";
import { LOGS } from "./support/logs.ts";
import { bash, handlesIn, output, png, textOf, write } from "./support/payloads.ts";
import { history, proxied } from "./support/proxy.ts";
import { ALL_FORMATS } from "./support/wires.ts";

const LOG = output("log", 2000, "```\n# zanzibar <script>\0😀");

async function stored(format = "anthropic") {
  const cli = commandLine();
  const store = join(cli.home, "leantail.db");
  const agent = await Agent.start({
    format,
    store,
    sessionId: "s",
    model: "claude-opus-5-5",
    config: { eviction: EAGER },
  });
  await agent.turn({
    thinking: "Hm.",
    calls: [write("a.ts", output("a")), bash("cat", LOG, { image: png(640, 480) })],
  });
  await (await agent.work(4, { thinking: "So." })).send();
  return { ...cli, agent };
}

test.each(ALL_FORMATS)(
  "a %s export gives an empty store the same transcript, handles and next view",
  async (format) => {
    const [{ run, agent }, other] = [await stored(format), commandLine()];
    const { stdout: exported } = await run("export", "s");
    const lines = exported
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    const items = lines.filter(({ type }) => type === "message").flatMap((line) => line.items);
    expect(agent.cached({ [agent.wire.key]: items })).toEqual(agent.cached({ [agent.wire.key]: agent.items }));

    // As an editor on Windows would save it.
    writeFileSync(join(other.home, "s.jsonl"), `\ufeff${exported.replaceAll("\n", "\r\n\r\n")}`);
    expect(await other.json("import", "s.jsonl")).toMatchObject({ sessions: [{ id: "s", title: "Fix the build." }] });
    expect((await other.run("export", "s")).stdout).toBe(exported);

    const [last, before] = [agent.views.at(-1), agent.lean];
    const originals = (lean) => Promise.all(handlesIn(textOf(last)).map((handle) => lean.recall({ handle })));
    const expected = await originals(before);
    await Object.assign(agent, { store: join(other.home, "leantail.db") }).restart();
    expect(await originals(agent.lean)).toEqual(expected);
    expect(expected.map(({ text }) => text)).toContain(LOG);
    expect((await agent.send()).request).toEqual(last.request);
  },
);

test.each(ALL_FORMATS)("--view writes the %s request that was last sent", async (format) => {
  const { run, agent } = await stored(format);
  const [view, sent] = [JSON.parse((await run("export", "s", "--view")).stdout), agent.views.at(-1).request];
  agent.wire.check(view);
  expect({ ...view, [agent.wire.key]: agent.cached(view) }).toEqual({ ...sent, [agent.wire.key]: agent.cached(sent) });
});

test("Markdown holds the whole transcript, and stored text stays in its fence", async () => {
  const { run, home } = await stored();
  await run("export", "s", "--out", "s.md");
  const markdown = readFileSync(join(home, "s.md"), "utf8");
  expect(markdown).toMatch(
    /^# Fix the build\.\n.*System prompt.*Thinking.*Bash result\*\* `r_\w+`.*image\/png, 640×480/s,
  );
  expect(markdown).toContain(`\`\`\`\`text\n${LOG}\n\`\`\`\``);
  expect((await run("export", "s", "--view", "--format", "markdown")).stdout).toContain("[evicted: ");
});

test.each([
  ["cut short", (text) => text.slice(0, -2000), "cut short"],
  ["edited", (text) => text.replace("zanzibar", "timbuktu"), "has been changed"],
  ["of a later version", (text) => text.replace('"version":1', '"version":2'), "upgrade leantail"],
  ["with a bad field", (text) => text.replace('"kind":"result"', '"kind":7'), "bad kind"],
])("an export that is %s is refused whole", async (_, damage, why) => {
  const [{ run }, other] = [await stored(), commandLine()];
  writeFileSync(join(other.home, "s.jsonl"), damage((await run("export", "s")).stdout));
  expect(await other.run("import", "s.jsonl")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(`cannot read s.jsonl: .*${why}`),
  });
  expect(await other.json("sessions")).toEqual([]);
});

test("a log of any agent is imported for search, once however often it is named", async () => {
  const { run, json, home } = commandLine();
  for (const [name, log] of Object.entries(LOGS))
    writeFileSync(
      join(home, name),
      log.replaceAll("alpha", `alpha ${name.replaceAll("-", "")}z`).replace("Fix it", `Fix it, ${name}`),
    );
  writeFileSync(join(home, "diary"), "Dear diary");
  const { code, stderr } = await run("import", "diary", ...Object.keys(LOGS), "pi");
  expect([code, stderr]).toEqual([1, "leantail: cannot read diary: it is not valid JSON\n"]);
  expect(await json("sessions")).toHaveLength(Object.keys(LOGS).length);
  const [hit] = await json("search", "geminicliz");
  expect((await run("recall", hit.handle)).stdout).toBe("alpha geminicliz");
});

test("forget takes a session with its sub-agents, and nothing else", async () => {
  const { run, json, home } = await stored();
  const { post } = await proxied({ location: join(home, "leantail.db"), wasHandedOut: () => true });
  const helper = { "x-claude-code-session-id": "s", "x-claude-code-agent-id": "helper" };
  for (const headers of [helper, { "x-leantail-session": "s/other" }])
    await post("/v1/messages", history("anthropic", 1), { headers });
  expect(await run("forget", "s")).toMatchObject({ code: 0, stdout: expect.stringContaining("Forgot s, s/helper.") });
  expect([await json("sessions"), await json("search", "zanzibar")]).toMatchObject([[{ id: "s/other" }], []]);
});

test("a view is not imported over its transcript", async () => {
  const { run } = await stored();
  await run("export", "s", "--view", "--out", "view.json");
  expect(await run("import", "view.json")).toMatchObject({ code: 1, stderr: expect.stringContaining("it is a view") });
});

test("--all --view names a session that has no view, and goes on", async () => {
  const { run, home } = await stored();
  writeFileSync(join(home, "pi"), LOGS.pi);
  await run("import", "pi");
  expect(await run("export", "--all", "--view", "--out", "views")).toEqual({
    code: 0,
    stdout: "Wrote 1 session to views.\n",
    stderr: expect.stringMatching(/has no view.*skipped/),
  });
});

test("no command writes its output over the store", async () => {
  const { run, json, home } = await stored();
  writeFileSync(join(home, "pi"), LOGS.pi);
  const [{ handle }] = await json("search", "zanzibar");
  for (const command of ["export s --out", `recall ${handle} --out`, "replay pi --html", "compress pi --out"])
    expect((await run(...command.split(" "), "leantail.db")).stderr).toContain("would overwrite");
  expect((await run("recall", handle)).stdout).toBe(LOG);
});
