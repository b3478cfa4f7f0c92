import { expect, test } from "vitest";
import { Agent } from "../support/agent.ts";
import { bash, prose, read, summaryOf, textOf } from "../support/payloads.ts";

const edit = (file_path, old_string, new_string) => ({
  tool: "Edit",
  input: { file_path, old_string, new_string },
  result: "ok",
});
const RULES = `${prose("before", 10)}\nAlways wipe the cache.\n${prose("after", 10)}`;

async function instructionsAfter(steps, opening = undefined) {
  const agent = await Agent.start({ opening });
  for (const step of steps) typeof step === "string" ? agent.pad(1).say(step) : agent.reply({ calls: [step] });
  return summaryOf(await agent.pad(30).compress()).match(/## Instructions.*?(?=\n## )/s)?.[0] ?? "";
}

test.each([
  ["edits", edit("skills/tidy/SKILL.md", "wipe", "keep")],
  ["changes by a command", bash("sed -i s/wipe/keep/ skills/tidy/SKILL.md", "")],
  ["deletes", bash("rm -r skills/tidy", "")],
])("a skill that the agent %s is not shown as instructions", async (_, change) => {
  const reading = read("/app/skills/tidy/SKILL.md", RULES);
  expect(await instructionsAfter([reading])).toContain(RULES);
  expect(await instructionsAfter([reading, change])).toBe("");
});

test("a rules file that the agent edits is shown as it now stands", async () => {
  const shown = await instructionsAfter([read("AGENTS.md", RULES), edit("AGENTS.md", "Always wipe", "Never wipe")]);
  expect(shown).toContain(RULES.replace("Always", "Never"));
});

test("the rules from the agent's setup are whole before any file that was read gets room", async () => {
  const rules = prose("rules", 110);
  const skills = Array.from({ length: 14 }, (_, n) => read(`skills/s${n}/SKILL.md`, prose(`skill ${n}`, 90)));
  const shown = await instructionsAfter(skills, `# AGENTS.md instructions for /app\n\n${rules}`);
  expect(shown).toContain(rules);
  expect(shown.match(/skills\/s\d+\/SKILL\.md|the skill s\d+/g)).toHaveLength(14);
});

test("a long skill that was read many requests ago is only named", async () => {
  const requests = Array.from({ length: 10 }, (_, n) => `Now task ${n}.`);
  const shown = await instructionsAfter([read("skills/tidy/SKILL.md", prose("skill", 90)), ...requests]);
  expect(shown).toMatch(/\nRead the skill tidy, message 3: .*r_\w+\n$/);
});

test.each([
  [bash("sed -i s/500/900/ refunds.yaml", ""), true],
  [bash("python3 - <<EOF\nopen('/app/refunds.yaml', 'w').write('')\nEOF", ""), true],
  [bash("git checkout main", ""), true],
  [bash("rm -r /app", ""), true],
  [edit("/app/refunds.yaml", "500", "900"), true],
  [bash("grep limit /app/refunds.yaml && rm other.yaml", ""), false],
])("after %j a pinned file says that it has changed, or may have: %s", async (step, marked) => {
  const agent = await Agent.start({ sessionId: "pinned" });
  await agent.reply({ calls: [read("/app/refunds.yaml", "limit: 500")] }).send();
  await agent.lean.pin({ sessionId: "pinned", what: "/app/refunds.yaml" });
  const text = textOf(
    await agent
      .reply({ calls: [step] })
      .pad(30)
      .compress(),
  );
  expect(
    /\[(this may be out of date since|changed in|edited in) message 4\b/.test(text.split("<pinned_text>")[1]),
  ).toBe(marked);
});

test.each([
  ["as context", `Base directory for this skill: /app/skills/tidy\n\n${RULES}`],
  ["by a tool", { tool: "skill", input: { name: "tidy" }, result: `${RULES}\n${prose("more", 30)}` }],
])("a skill that was loaded %s leaves once the agent edits its file", async (_, loading) => {
  expect(await instructionsAfter([loading, edit("/app/skills/other/SKILL.md", "a", "b")])).toContain(RULES);
  expect(await instructionsAfter([loading, edit("/app/skills/tidy/SKILL.md", "wipe", "keep")])).toBe("");
});
