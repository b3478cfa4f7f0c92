import { expect, test } from "vitest";
import { Agent } from "../support/agent.ts";
import { bash, prose, summaryOf } from "../support/payloads.ts";

async function summarise(...steps) {
  const agent = await Agent.start();
  for (const step of steps) typeof step === "string" ? agent.pad(1).say(step) : agent.reply({ calls: [step] });
  return summaryOf(await agent.pad(30).compress());
}
const stateOf = (summary) => summary.match(/## Open state.*?(?=\n## )/s)?.[0] ?? "";
const call = (tool, input, result = "ok", more = {}) => ({ tool, input, result, ...more });
const item = (id, content, status = "pending") => ({ id, content, status });

test.each(
  Object.entries({
    "takes the whole list": [
      call("TodoWrite", { todos: [item("1", "Back up"), item("9", "Repaint")] }),
      call("TodoWrite", {
        todos: [item("1", "Back up", "completed"), item("2", "Copy", "in_progress"), item("3", "Switch")],
      }),
    ],
    "merges by id": [
      call("todo", { todos: [item("1", "Back up"), item("2", "Copy")] }),
      call("todo", { merge: true, todos: [{ id: "1", status: "completed" }, item("3", "Switch")] }),
      call("todo", { merge: true, todos: [{ id: 2, status: "in_progress" }] }),
      call("todo", { todos: [item("9", "Repaint")] }, "Error: the list is locked"),
      call("todo", {}),
    ],
    "adds one at a time": [
      ...["Back up", "Copy", "Switch", "Repaint"].map((text, at) =>
        call("mcp__plan__todo", { action: "add", text }, `Added #${at + 1}`),
      ),
      call("mcp__plan__todo", { action: "complete", id: 1 }),
      call("mcp__plan__todo", { action: "update", id: 2, status: "in_progress" }),
      call("mcp__plan__todo", { action: "remove", id: 4 }),
    ],
    "has tasks": [
      ...["Back up", "Copy", "Switch"].map((subject, at) => call("TaskCreate", { subject }, `Task #${at + 1} created`)),
      call("TaskUpdate", { taskId: "1", status: "completed" }),
      call("TaskUpdate", { taskId: "2", status: "in_progress", description: "Use rsync" }),
    ],
    "repeats a list that began before this history": [
      call(
        "todo",
        { merge: true, todos: [{ id: "1", status: "completed" }] },
        JSON.stringify({
          todos: [item("1", "Back up", "completed"), item("2", "Copy", "in_progress"), item("3", "Switch")],
        }),
      ),
    ],
  }),
)("the to-do list stands as it now is, where the tool %s", async (_, calls) => {
  expect(stateOf(await summarise(...calls)).match(/^- \[.*/gm)).toEqual([
    expect.stringMatching(/^- \[complete.*Back up$/),
    "- [in_progress] #2 Copy",
    "- [pending] #3 Switch",
  ]);
});

const plan = (title, more = {}) => call("ExitPlanMode", { plan: `# ${title}\n${prose(title, 12)}` }, "Approved.", more);

test.each([
  ["replaced", [plan("Shard"), plan("Archive")]],
  ["refused", [plan("Archive"), plan("Shard", { isError: true })]],
  ["refused", [plan("Archive"), plan("Shard", { result: "The user rejected this plan." })]],
])("a plan that was %s keeps only its title", async (fate, calls) => {
  const summary = await summarise(...calls);
  expect(stateOf(summary)).toContain(prose("Archive", 12));
  expect(summary).toMatch(new RegExp(`planned \\(${fate}.*Shard`));
  expect(summary).not.toContain(prose("Shard", 1));
});

test("a plan that is worked off leaves the open state for the conversation", async () => {
  const summary = await summarise(plan("Archive"), call("TodoWrite", { todos: [item("1", "Move", "completed")] }));
  expect(summary).toContain(prose("Archive", 12));
  expect(stateOf(summary)).not.toContain("Archive");
});

const reminder = (text) => `<system-reminder>\n${text}\n</system-reminder>`;
const ON = reminder("Plan mode is active. Change nothing.");
const OFF = reminder("You have exited plan mode.");

test.each([
  ["a reminder", [ON], /Plan mode is active/],
  ["a reminder of a read-only phase", [reminder("You are in a READ-ONLY phase.")], /READ-ONLY phase/],
  ["a reminder in a result", [bash("ls", `a.ts\n${ON}`)], /Bash `ls` printed: <tool_text.*Plan mode is active/s],
  ["the agent's own call", [call("EnterPlanMode", {})], /Plan mode is active since message 3/],
  ["a reminder, and then a refused plan", [ON, plan("Shard", { isError: true })], /Plan mode is active/],
  ["a reminder that a file then contradicts", [ON, bash("cat x", OFF)], /<host_text.*is active.*<tool_text.*exited/s],
])("plan mode that was turned on by %s stays in view", async (_, steps, expected) => {
  expect(stateOf(await summarise(...steps))).toMatch(expected);
});

test.each([
  ["a reminder", OFF],
  ["an accepted plan", plan("Archive")],
  ["a change of mode", reminder("Your operational mode has changed from plan to build.")],
])("plan mode that was ended by %s is not said to be on", async (_, ending) => {
  const agent = await Agent.start({ opening: ON });
  typeof ending === "string" ? agent.pad(1).say(ending) : agent.reply({ calls: [ending] });
  const summary = summaryOf(await agent.pad(30).compress());
  expect(summary).toContain("Modes, as last announced");
  expect(summary).not.toContain("is active");
});

test.each([
  ["rg with no match", bash("rg -n needle src", "Exit code 1", { isError: true })],
  ["grep with no match", bash("cd app && grep -r needle . | head", "Process exited with code 1\nOutput:\n")],
  ["a search that finds error lines", bash("grep -h ERROR app.log", "ERROR disk full\nError: no space")],
  ["files that differ", bash("diff a b", "Exit code 1\n< a\n> b", { isError: true })],
  ["a passing test that prints an error", bash("npm test", "ERROR bad input, as expected\nTests: 9 passed")],
  ["a passing Go test that prints one", bash("go test ./...", "Error: refused\nok  \tapp/store\t0.2s")],
])("%s is no failure", async (_, step) => {
  expect(await summarise(step)).not.toMatch(/failed|errors:/);
});

test.each([
  [
    "rg in a folder that is not there",
    bash("rg needle nowhere", "Exit code 2\nrg: nowhere: No such file or directory"),
  ],
  ["a build behind grep", bash("make | grep x", "Exit code 1", { isError: true })],
  ["a test run that exits with 0", bash("npm test | tail", "Error: boom\nTests: 1 failed, 8 passed")],
  ["a panic after a package that passed", bash("go test ./...", "ok  \tapp/store\t0.2s\npanic: nil map")],
  ["a refused search", bash("rg needle", "The user rejected this.", { isError: true })],
  ["a linter under a task runner", bash("mise run lint", "[lint] a.go:3:1: unused value")],
])("%s is a failure", async (_, step) => {
  expect(stateOf(await summarise(step))).toContain("Calls that failed");
});

test("an error that a later run of the same call has mended is no longer open", async () => {
  const agent = (await Agent.start()).pad(5).reply({ calls: [bash("make", "Error: no rule")] });
  const summary = summaryOf(
    await agent
      .reply({ calls: [bash("make", "built")] })
      .pad(4, { tokens: 8000 })
      .compress(),
  );
  expect(summary).toContain("[failed: `make`");
  expect(stateOf(summary)).not.toContain("no rule");
});
