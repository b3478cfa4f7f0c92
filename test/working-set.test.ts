import { expect, test } from "vitest";
import { Agent, EAGER } from "./support/agent.ts";
import { bash, output, placeholdersOf, read, summaryOf, textOf, write } from "./support/payloads.ts";

const numbered = (text) => text.replace(/^/gm, (_, at) => `${at / 48 + 1}\t`);
const lineOf = (text, index) => text.split("\n")[index];
const edit = (path, old_string, new_string) => ({
  tool: "Edit",
  input: { file_path: path, old_string, new_string },
  result: "ok",
});
const patch = (path, before, after) => ({
  tool: "apply_patch",
  input: {
    input: `*** Begin Patch\n*** Update File: ${path}\n@@\n${before.replace(/^/gm, "-")}\n${after.replace(/^/gm, "+")}\n*** End Patch`,
  },
  result: "ok",
});

async function after(calls, { turns = 4, eviction = EAGER } = {}) {
  const agent = await Agent.start({ config: { eviction } });
  for (const call of calls) agent.reply({ calls: [call] });
  return agent.pad(turns);
}

test("the newest read of a file being edited stays, and the read that it supersedes goes", async () => {
  const agent = await after([read("a.ts", output("old")), read("a.ts", output("new")), edit("a.ts", "x", "y")]);
  const text = textOf(await agent.send());
  expect(text).toContain(output("new"));
  expect(text).not.toContain("old line 60");
});

test.each([
  ["tools", (text) => read("/repo/src/a.ts", numbered(text)), edit],
  [
    "a shell and patches",
    (text) => bash("nl -ba src/a.ts | sed -n '1,200p'", `Exit code: 0\nOutput:\n${numbered(text)}`),
    patch,
  ],
])("a summary holds the newest state of a file that was read and edited with %s", async (_, reading, editing) => {
  const source = output("source");
  const replaced = source.split("\n").slice(50, 56).join("\n");
  const agent = await after([reading(source), editing("/repo/src/a.ts", replaced, output("fresh", 100))], { turns: 0 });
  const summary = summaryOf(await agent.pad(4, { tokens: 8000 }).compress());
  expect(summary).toContain([lineOf(source, 49), output("fresh", 100), lineOf(source, 56)].join("\n⋮\n"));
});

test("a file too large for the budget keeps the lines that the agent has named", async () => {
  const source = output("large", 20_000, "function rotateRefreshToken() {");
  const agent = await after([read("a.ts", source), edit("a.ts", "x", "y")], {
    eviction: { ...EAGER, working_set_tokens: 1200 },
  });
  const [placeholder] = placeholdersOf(await agent.pad(1, { text: "Next I change rotateRefreshToken." }).send());
  expect(placeholder).toMatch(
    /^\[evicted: Read `a.ts`.*lines still in use, with later edits: <tool_text>.*function rotateRefreshToken\(\) \{/s,
  );
  expect(placeholder.length).toBeLessThan(6000);
  expect(placeholdersOf(await agent.pad(30).send())[0]).not.toContain("still in use");
});

test.each([
  [{}, 20, true],
  [{}, 105, false],
  [{ keep_files_turns: 40 }, 45, false],
  [{ min_age_turns: 4 }, 20, false],
  [{ min_age_turns: 4, keep_files_turns: 30 }, 20, true],
  [{ tools: { Read: { min_age_turns: 2 }, Write: { min_age_turns: 2 } } }, 20, false],
  [{ working_set_tokens: 0 }, 20, false],
])("with %j, a file read or written once %i turns ago is in view: %s", async (eviction, turns, inView) => {
  const agent = await after([write("b.ts", output("written")), read("a.ts", output("read"))], { turns, eviction });
  const text = textOf(await agent.send());
  expect([text.includes("written line 60"), text.includes("read line 60")]).toEqual([inView, inView]);
});

const SOURCE = output("source", 2000, "export const TIMEOUT_MS = 5000; // for the whole request");
const summarise = async (...calls) =>
  summaryOf(await (await after(calls, { turns: 0 })).pad(4, { tokens: 8000 }).compress());

test("a small edit within a line is made in the excerpt", async () => {
  const summary = await summarise(read("src/a.ts", SOURCE), edit("src/a.ts", "TIMEOUT_MS = 5000", "TIMEOUT_MS = 9000"));
  expect(summary).toContain(SOURCE.replace("5000", "9000"));
});

test.each(["apply_patch verification failed: no such lines", "The user rejected permission to use this tool."])(
  "an edit that gets %j changes nothing",
  async (result) => {
    const summary = await summarise(read("src/a.ts", SOURCE), {
      ...patch("src/a.ts", lineOf(SOURCE, 3), output("unwritten", 200)),
      result,
    });
    expect(summary).toContain(SOURCE);
    expect(summary).toContain("failed: apply_patch");
    expect(summary).not.toMatch(/unwritten|changed: /);
  },
);

test.each([
  ["a command has rewritten it", [read("src/a.ts", SOURCE), bash("sed -i s/5000/9000/ src/a.ts", "")]],
  ["it came with another file's", [bash("cat src/a.ts src/b.ts", SOURCE)]],
  ["it came with another command's output", [bash("cat src/a.ts && npm test", SOURCE)]],
])("text is not shown as a file's where %s", async (_, calls) => {
  expect(await summarise(...calls)).not.toContain("TIMEOUT_MS = 5000");
});

test.each([
  ["app/settings", true],
  ["app/.env.local", false],
  ["C:\\app\\settings", true],
  ["C:\\app\\.env", false],
])("a file of secrets is left out, so the text of %s is shown: %s", async (path, shown) => {
  const summary = await summarise(read(path, SOURCE), edit(path, "TIMEOUT_MS = 5000", "TIMEOUT_MS = 9000"));
  expect(summary.includes(lineOf(SOURCE, 20))).toBe(shown);
});

test("rows of data keep the numbers that they start with", async () => {
  const rows = Array.from({ length: 90 }, (_, row) => `${1000 + row}|customer ${row}|7`).join("\n");
  expect(await summarise(bash("cat data/rows.psv", rows), edit("data/rows.psv", "none", "such"))).toContain(rows);
});

test.each([
  ["rm", bash("cd /repo && rm -f src/a.ts && ls", "b.ts")],
  ["rm of its folder", bash("rm -r src/", "")],
  ["rm of a glob", bash("git rm src/*.ts", "")],
  ["mv", bash('git mv "src/a.ts" lib/b.ts', "")],
  [
    "a patch",
    {
      tool: "apply_patch",
      input: { input: "*** Begin Patch\n*** Delete File: src/a.ts\n*** End Patch" },
      result: "ok",
    },
  ],
])("a file that was taken away by %s is no longer in use", async (way, removal) => {
  const summary = await summarise(read("/repo/src/a.ts", SOURCE), edit("/repo/src/a.ts", "5000", "9000"), removal);
  expect(summary).toMatch(way === "mv" ? /\[moved src\/a\.ts to lib\/b\.ts\]/ : /\[removed (\/repo\/)?src/);
  expect(summary).not.toMatch(/source line|^- \S*a\.ts/m);
});

test.each([
  "git checkout -- src/a.ts",
  "git restore src/a.ts",
  "cd src; sed -i '' 's/a b/c/' a.ts && make",
  "cp old.ts src/a.ts",
])("after `%s` the text that was read before is not shown as the file's", async (command) => {
  expect(await summarise(read("/repo/src/a.ts", SOURCE), bash(command, ""))).not.toContain("source line");
});

test("a file that was read by two names, in pieces that overlap, stands once and without the shell's wrapping", async () => {
  const lines = SOURCE.split("\n");
  const wrapped = `Command: /bin/sh -lc "sed"\nChunk ID: 1\nProcess exited with code 0\nOutput:\n${lines.slice(58).join("\n")}`;
  const first = {
    ...read("/repo/src/a.ts", lines.slice(0, 60).join("\n")),
    input: { file_path: "/repo/src/a.ts", limit: 60 },
  };
  const summary = await summarise(first, bash("sed -n '59,200p' src/a.ts", wrapped), edit("src/a.ts", "x", "y"));
  expect(summary.match(/^source line \d+/gm)).toEqual(SOURCE.match(/^source line \d+/gm));
  expect(summary.match(/a\.ts: <tool_text>|Chunk ID/g)).toEqual(["a.ts: <tool_text>"]);
});

const runsOf = (summary) => summary.split("Excerpts of the files")[1].match(/^\w+ line \d+|(?<=⋮ )elsewhere/gm);
const slice = (from, to) => SOURCE.split("\n").slice(from, to).join("\n");

test("excerpts stand in the file's order, whatever the order of the reads and edits", async () => {
  const block = output("inserted", 300);
  const inner = output("inner", 200);
  const summary = await summarise(
    bash("sed -n '91,120p' src/a.ts", slice(90, 120)),
    bash("sed -n '1,40p' src/a.ts", slice(0, 40)),
    edit("src/a.ts", lineOf(SOURCE, 100), output("late", 200)),
    edit("src/a.ts", lineOf(SOURCE, 10), block),
    edit("src/a.ts", lineOf(block, 5), inner),
  );
  const now = [
    slice(0, 40).replace(lineOf(SOURCE, 10), block.replace(lineOf(block, 5), inner)),
    slice(90, 120).replace(lineOf(SOURCE, 100), output("late", 200)),
  ];
  expect(runsOf(summary)).toEqual(now.join("\n").match(/^\w+ line \d+/gm));
});

test("an edit whose place in the file is not known is set apart", async () => {
  const summary = await summarise(
    bash("sed -n '1,40p' src/a.ts", slice(0, 40)),
    edit("src/a.ts", "a line that was never read", output("unplaced", 200)),
  );
  expect(runsOf(summary).slice(39, 42)).toEqual(["source line 39", "elsewhere", "unplaced line 0"]);
});

test.each([
  ["a.ts", 'import { one } from "./one.ts";\nimport {\n  two,\n  type Three,\n} from "./two.ts";'],
  ["a.go", 'import (\n\t"one"\n\n\ttwo "example.com/two"\n)'],
  ["a.py", "import one\nfrom two import (\n    three,\n)"],
  ["a.rs", "use one::two;\nuse three::{\n    Four, Five,\n};"],
  ["a.c", '#include <one.h>\n#include "two.h"'],
])("the imports of %s are left out of its excerpts", async (path, imports) => {
  const summary = await summarise(read(path, `// first\n${imports}\n\n${SOURCE}`), edit(path, "x y", "y x"));
  expect(summary).toContain(`// first\n⋮\n${SOURCE}`);
});

const listedIn = (summary) => summary.match(/^- \S*a\.ts.*/m)?.[0];

test.each([
  ["a read of all of it", [read("src/a.ts", SOURCE)], true],
  [
    "a command that rewrote it",
    [read("src/a.ts", SOURCE), bash(`sed -i 's/${"a".repeat(600)}/b/' src/a.ts`, "")],
    false,
  ],
  ["a read of its last lines", [{ ...read("", SOURCE), input: { path: "src/a.ts", tail: 100 } }], false],
  ["a read that was cut in the middle", [read("src/a.ts", output("s", 2000, "[... output truncated ...]"))], false],
  [
    "a read that stops early",
    [read("src/a.ts", `${SOURCE}\n\n[9 more lines in file. Use offset=127 to continue.]`)],
    false,
  ],
])("after %s, a handle is said to hold the whole file: %s", async (_, calls, whole) => {
  expect(listedIn(await summarise(...calls, edit("src/a.ts", "x y", "y x"))).includes("whole as of")).toBe(whole);
});

test.each([
  ["the script that wrote it", bash("cat > src/a.ts <<EOF\nlet a;\nEOF\nnode src/a.ts; rm src/a.ts", "")],
  ["a script that then failed", bash("rm src/a.ts; npm test | tail", "FAIL b.test.ts\nTests: 1 failed")],
  ["a patch in a shell", bash("apply_patch <<EOF\n*** Begin Patch\n*** Delete File: src/a.ts\n*** End Patch\nEOF", "")],
  ["a tool", { tool: "delete_file", input: { path: "src\\a.ts" }, result: "Deleted." }],
  ["a path from a sibling folder", bash("unlink ../src/a.ts", "")],
])("a file that was deleted by %s is not listed as being edited", async (_, removal) => {
  const summary = await summarise(read("/repo/src/a.ts", SOURCE), edit("/repo/src/a.ts", "5000", "9000"), removal);
  expect(listedIn(summary)).toBeUndefined();
});

test("a file keeps its imports once the agent has edited them", async () => {
  const imports = 'import { one } from "./one.ts";\nimport { two } from "./two.ts";';
  const summary = await summarise(
    read("a.ts", `${imports}\n${SOURCE}`),
    edit("a.ts", "import { one }", "import { uno }"),
  );
  expect(summary).toContain(imports.replace("{ one }", "{ uno }"));
});
