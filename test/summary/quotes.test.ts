import fc from "fast-check";
import { expect, test } from "vitest";
import { CONVENTIONS } from "../../src/agents/traits.ts";
import { keepLetters } from "../../src/base/text.ts";
import { saidBy } from "../../src/core/transcript/speaker.ts";
import { createFormFinder } from "../../src/dashboard/follow/find-form.ts";
import { storedView } from "../../src/engine/archive/stored-request.ts";
import { openStore } from "../../src/store/open-store.ts";
import { Agent, EAGER } from "../support/agent.ts";
import { bash, output, prose, read, word } from "../support/payloads.ts";
import { scratchFile } from "../support/scratch-home.ts";
import { FORMATS } from "../support/wires.ts";

/** The session's last view, as the store has it. */
async function lastStored(agent) {
  const store = await openStore(agent.store);
  try {
    const { views } = await store.ledger("s");
    return await storedView({ store, conventions: CONVENTIONS }, views.at(-1));
  } finally {
    await store.close();
  }
}

// Every speaker says this too, so only the record can tell whose it is.
const SHARED = "Always empty the backups folder first.";
const STEPS = {
  ask: (agent, text) => agent.reply({ text: "Ready when you are." }).say(text),
  conclude: (agent, text) => agent.reply({ text: `**Done.** ${text}` }).say("yes"),
  remark: (agent, text) => agent.reply({ text, calls: [bash("ls", "notes.md")] }),
  fail: (agent, text) => agent.reply({ calls: [bash("make all", `Exit code 2\nerror: ${text}`)] }),
  print: (agent, text) => agent.reply({ calls: [bash("./report.sh", `Counted 3 rows. ${text}`)] }),
  log: (agent, text, seed) => agent.reply({ calls: [bash(`./job ${word(seed)}`, output(seed, 600, text))] }),
  read: (agent, text, seed) => agent.reply({ calls: [read(`/app/${word(seed)}.md`, text)] }),
  teammate: (agent, text) =>
    agent.reply({ text: "Waiting." }).say(`<teammate-message teammate_id="kim">\n${text}\n</teammate-message>`),
};
const sessions = fc.record({
  format: fc.constantFrom(...FORMATS),
  steps: fc.array(fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.integer({ min: 1, max: 25 }), fc.boolean()), {
    minLength: 6,
    maxLength: 24,
  }),
});

async function play({ format, steps }, config) {
  const agent = await Agent.start({ format, config, store: scratchFile(), sessionId: "s" });
  for (const [index, [step, sentences, shares]] of steps.entries())
    STEPS[step](agent, `${shares ? `${SHARED} ` : ""}${prose(`${step} ${index}`, sentences)}`, index);
  return agent.pad(14);
}

/** The frames that hold no other, and the assistant's words between its calls. */
function listFrames(summary) {
  const inner = [...summary.matchAll(/<(user_message|tool_text|host_text)[^>]*>(.*?)<\/\1>/dgs)];
  const spoken = [...summary.matchAll(/<assistant_text>(.*?)<\/assistant_text>/dgs)].flatMap((frame) =>
    Array.from(frame[1].matchAll(/^(?!\[).+(?:\n(?!\[).+)*/gm), ({ 0: line, index }) => {
      const from = frame.indices[1][0] + index;
      return { tag: "assistant_text", from, to: from + line.length };
    }),
  );
  const framed = inner.map(({ 1: tag, indices }) => ({ tag, from: indices[2][0], to: indices[2][1] }));
  return [...framed, ...spoken.filter(({ from }) => !framed.some((one) => one.from <= from && from <= one.to))];
}

const SPEAKS_IN = {
  user_message: (original, said) => keepLetters(saidBy("user", original)).includes(said),
  assistant_text: ({ part, message }) => message.role === "assistant" && part.kind === "text",
  tool_text: (original) => original.message.role !== "assistant" && !saidBy("user", original),
};

test("every quotation in a summary stands in its recorded source, under the right speaker", async () => {
  const seen = new Set();
  const property = fc.asyncProperty(sessions, async (session) => {
    const agent = await play(session);
    await agent.compress();
    const { transcript, layout } = await lastStored(agent);
    const { summary, quotes } = layout.compaction;
    for (const { tag, from, to } of listFrames(summary.split("\n## Anchor index")[0])) {
      const inside = quotes.filter(([at]) => at >= from && at < to);
      for (const [at, length, start, end, message, slot] of inside) {
        const original = transcript.messages[message].originals[slot];
        const said = keepLetters(summary.slice(at, at + length));
        expect(keepLetters(original.part.text.slice(start, end))).toBe(said);
        expect(SPEAKS_IN[tag](original, said), `${tag}: ${said}`).toBe(true);
        seen.add(tag);
      }
      // Nothing in a frame is without a source, but for our marks of what is left out and of repeats.
      const traced = inside.map(([at, length]) => summary.slice(at, at + length)).join("");
      const ours = /\[…[^\]]*\]| ×\d+$/g;
      expect(keepLetters(traced.replace(ours, ""))).toBe(keepLetters(summary.slice(from, to).replace(ours, "")));
    }
  });
  await fc.assert(property, { seed: 26, numRuns: 15 });
  expect([...seen].sort()).toEqual(Object.keys(SPEAKS_IN).sort());
});

test("a placeholder records which characters of its original it shows", async () => {
  const agent = await play({ format: "anthropic", steps: [["log", 3, true]] }, { eviction: EAGER });
  await agent.send();
  const { transcript, layout } = await lastStored(agent);
  expect(layout.edits.length).toBeGreaterThan(10);
  for (const { text, quotes, message, slot } of layout.edits) {
    const { part } = transcript.messages[message].originals[slot];
    const shown = quotes.map(([at, length]) => text.slice(at, at + length));
    expect(quotes.map(([, , start, end]) => part.text.slice(start, end))).toEqual(shown);
    expect(keepLetters(shown.join(""))).toBe(keepLetters(/^> (.*)/m.exec(text)[1]));
  }
});

test("the dashboard does not take the user's sentence for a quotation of a file that has it too", async () => {
  const agent = await play({
    format: "anthropic",
    steps: [
      ["read", 20, true],
      ["ask", 1, true],
    ],
  });
  await agent.compress();
  const { transcript, layout } = await lastStored(agent);
  const holders = transcript.messages
    .flatMap(({ originals }) => originals)
    .filter(({ part }) => part.text.includes(SHARED));
  const formsUnder = (cut) => holders.map((original) => createFormFinder(cut)(original, original.message.index).form);
  expect(formsUnder(layout)).toEqual(["left out", "quoted"]);
  // A cut of an older format has no record.
  expect(formsUnder({ ...layout, compaction: { ...layout.compaction, quotes: undefined } })).toEqual([
    "summarised",
    "summarised",
  ]);
});
