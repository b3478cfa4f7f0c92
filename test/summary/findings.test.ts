import { expect, test } from "vitest";
import { Agent, EAGER } from "../support/agent.ts";
import { bash, output, placeholdersOf, prose, read, summaryOf, word, write } from "../support/payloads.ts";
import { FORMATS } from "../support/wires.ts";

/** The summary after more talk than it can hold, in which a line stays only on its merit. */
async function crowdedSummary(agent) {
  for (let span = 0; span < 60; span++) agent.reply({ text: prose(span, 30) }).say(`And ${word(span)}?`);
  return summaryOf(await agent.pad(14).compress());
}

const issueWith = (rule) => ({
  tool: "get_issue",
  input: { number: 41 },
  result: [prose("before", 40), rule, prose("after", 40)].join("\n").replaceAll(". ", ".\n"),
});
const RULE = "Refunds above the ceiling need a countersignature from treasury within nine days.";
const TAKEN_UP = "So treasury wants a countersignature for refunds over that ceiling.";

test.each(FORMATS)(
  "in %s the line that the assistant took up is quoted, with a handle that gives it back",
  async (format) => {
    const agent = (await Agent.start({ format })).reply({ calls: [issueWith(RULE)] }).reply({ text: TAKEN_UP });
    const [, handle] = new RegExp(`<tool_text>${RULE}</tool_text> (r_\\w+)`).exec(
      await crowdedSummary(agent.say("Go on.")),
    );
    expect((await agent.lean.recall({ handle })).text).toContain(RULE);
  },
);

test.each([
  [
    "German",
    "Erstattungen über der Obergrenze brauchen binnen neun Tagen eine Gegenzeichnung der Kasse.",
    "Die Kasse verlangt eine Gegenzeichnung für Erstattungen über der Obergrenze.",
  ],
  ["Chinese", "超過上限的退款須在九天內取得財務部的會簽。", "所以超過上限的退款要有財務部會簽。"],
])("a finding is chosen in %s too", async (_, rule, takenUp) => {
  const agent = (await Agent.start()).reply({ calls: [issueWith(rule)] }).reply({ text: takenUp });
  expect(await crowdedSummary(agent.say("Go on."))).toContain(rule);
});

test("the same line is left out where the work did not turn on it", async () => {
  const agent = (await Agent.start()).reply({ calls: [issueWith(RULE)] }).reply({ text: "Nothing here is of use." });
  expect(await crowdedSummary(agent.say("Go on."))).not.toContain("within nine days");
});

test("a placeholder shows the same line", async () => {
  const agent = (await Agent.start({ config: { eviction: EAGER } })).reply({ calls: [issueWith(RULE)] });
  const [placeholder] = placeholdersOf(await agent.reply({ text: TAKEN_UP }).say("Go on.").pad(3).send());
  expect(placeholder).toContain(RULE);
});

test("an error keeps the lines that explain it, and not the runner's bare verdict", async () => {
  const log = "--- FAIL: TestRounding (0.00s)\n  tax_test.go:88: wanted 19.99, got 20.00\nFAIL\nFAIL\tshop/tax\t0.4s";
  const agent = (await Agent.start()).reply({ calls: [bash("go test ./tax", log)] });
  expect(await crowdedSummary(agent)).toContain(
    "[failed: `go test ./tax` <tool_text>--- FAIL: TestRounding (0.00s) tax_test.go:88: wanted 19.99, got 20.00</tool_text> r_",
  );
});

test("of a call that was repeated, the last figures stay", async () => {
  const agent = await Agent.start();
  for (const count of [7, 12, 31]) agent.reply({ calls: [bash("./count-orders.sh", `Open orders: ${count} in all`)] });
  const summary = await crowdedSummary(agent);
  expect(summary.match(/Open orders: \d+/g)).toEqual(["Open orders: 31"]);
});

const RESTART = "systemctl restart shop-api.service --no-block --job-mode=replace";
const LONG_WAY = `env XDG_RUNTIME_DIR=/run/user/1000 ${RESTART} --user`;
const refused = bash(RESTART, "Exit code 1\nFailed to connect to bus: No medium found", { isError: true });

test("a command that got through after one like it had failed stands whole", async () => {
  const agent = (await Agent.start()).reply({ calls: [refused] }).reply({ calls: [bash(LONG_WAY, "")] });
  expect(await crowdedSummary(agent)).toContain(`[ran \`${LONG_WAY}\` instead]`);
});

test.each([
  ["an edit came between", [{ tool: "Edit", input: { file_path: "/app/unit.ini" }, result: "Done." }], LONG_WAY],
  ["it is the same command", [], RESTART],
  ["it is another command altogether", [], "npm run seed"],
])("a command is no workaround where %s", async (_, between, command) => {
  const agent = (await Agent.start()).reply({ calls: [refused] });
  for (const call of [...between, bash(command, "")]) agent.reply({ calls: [call] });
  expect(summaryOf(await agent.pad(14).compress())).not.toContain("instead");
});

test("the body of a pull request is kept, and a commit's is not", async () => {
  const body = (about) =>
    `${about} now rounds half to even.\n\n${prose(about, 4)} Reviewers should look at ${about}-last.`;
  const agent = (await Agent.start())
    .reply({ calls: [bash(`git commit -m "${body("ledger")}"`, "[main 1a2b3c4] ledger now rounds half to even.")] })
    .reply({
      calls: [bash(`gh pr create --title Rounding --body "${body("invoice")}"`, "https://example.com/pull/9")],
    });
  for (let span = 0; span < 30; span++) agent.reply({ text: prose(span, 8) }).say(`And ${word(span)}?`);
  const [conversation] = summaryOf(await agent.pad(14).compress()).split("\n## Anchor index");
  expect(conversation).toContain("Reviewers should look at invoice-last.");
  expect(conversation).not.toContain("ledger-last");
});

test("rounds of the same announcement go before a remark that says something new", async () => {
  const agent = await Agent.start();
  const found = "The importer sorts twice, so duplicate invoices survive deduplication.";
  const steps = ["next", "following", "coming"];
  for (let round = 0; round < 45; round++) {
    const text =
      round === 20
        ? found
        : `That is committed. I will continue with the ${steps[round % 3]} step ${"now ".repeat(round)}.`;
    agent.reply({ text, calls: [bash(`run ${round}`, output(round, 50))] });
  }
  const summary = await crowdedSummary(agent);
  expect(summary).toContain(found);
  expect(summary.match(/I will continue/g)?.length ?? 0).toBeLessThan(3);
});

test("a secret in a finding is masked", async () => {
  const secret = `ghp_${"a1B2".repeat(9)}`;
  const agent = (await Agent.start()).reply({ calls: [bash("./login.sh", `Signed in 2 users with ${secret}`)] });
  const summary = summaryOf(await agent.pad(14).compress());
  expect(summary).toContain("Signed in 2 users with");
  expect(summary).not.toContain(secret);
});

test("a secret that stands on the line after its key is masked once the two are joined", async () => {
  const log = "Exit code 1\nError: refused with password:\n  plumTree42";
  const summary = await crowdedSummary((await Agent.start()).reply({ calls: [bash("./login.sh", log)] }));
  expect(summary).toContain("refused with password: [redacted]");
});

const SETTINGS = `MAIL_LOGIN=plumTree42\n${output("# note", 600)}\nERROR_SINK=https://plumTree43@errors.example/3`;

test.each([
  read("/app/.env", SETTINGS),
  write("/app/.env.local", SETTINGS),
  bash("grep -v '^$' .env; ls", SETTINGS),
  bash("tail -n 40 ~/.ssh/id_rsa", "plumTree44/MIIEowIBAAKCAQEA7x\n".repeat(90)),
])("no value from a file of secrets is repeated (%#)", async (call) => {
  const work = (agent) =>
    agent
      .reply({ calls: [call] })
      .reply({ text: "It sets mail_login and error_sink." })
      .say("Go on.")
      .pad(14);
  const [placeholder] = placeholdersOf(await work(await Agent.start({ config: { eviction: EAGER } })).send());
  expect(placeholder).not.toContain("plumTree");
  expect(summaryOf(await work(await Agent.start()).compress("mail_login"))).not.toContain("plumTree");
});

test("a placeholder says an error once, with the line that explains it", async () => {
  const log = `${output("run", 600)}\n--- FAIL: TestRounding (0.00s)\n  tax_test.go:88: wanted 19.99, got 20.00\nFAIL`;
  const agent = (await Agent.start({ config: { eviction: EAGER } })).reply({ calls: [bash("go test ./tax", log)] });
  const [placeholder] = placeholdersOf(await agent.pad(3).send());
  expect(placeholder.match(/--- FAIL: TestRounding/g)).toHaveLength(1);
  expect(placeholder).toContain("wanted 19.99, got 20.00");
});
