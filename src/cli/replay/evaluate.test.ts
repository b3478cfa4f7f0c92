import { expect, test } from "vitest";
import { output, prose, word } from "../../../test/support/payloads.ts";
import { recordEvents, textBlock } from "../../agents/logs/record-events.ts";
import { parseConfig } from "../../base/config/parse-config.ts";
import { byRule, comparePolicies, evaluate, POLICIES } from "./evaluate.ts";

const LINE = "the quarterly total is rounded twice here";

/** The last reply needs a line from the first result, a name from the one before it, and nothing for a name that it makes up. */
function session() {
  const turns = Array.from({ length: 70 }, (_, id) => [
    {
      kind: "reply",
      at: 0,
      id,
      model: "claude-sonnet-4-6",
      promptTokens: 0,
      blocks: [{ type: "tool_use", id: `c${id}`, name: "Bash", input: {} }],
    },
    {
      kind: "result",
      at: 0,
      id: `c${id}`,
      content: output(
        `step ${id}`,
        2000,
        { 0: `zanzibar marmalade\n${LINE}\ntimbuktu clementine`, 69: "recentName" }[id],
      ),
    },
  ]);
  const blocks = [
    textBlock("recentName becomes inventedName"),
    { type: "tool_use", id: "e", name: "Edit", input: { file_path: "a", old_string: LINE, new_string: "" } },
  ];
  const last = { kind: "reply", at: 0, id: "last", model: "claude-sonnet-4-6", promptTokens: 0, blocks };
  return recordEvents([{ kind: "said", at: 0, blocks: [textBlock("Go.")] }, ...turns.flat(), last]);
}

test("each policy is scored on the facts that replies needed, and on what one search brings back", async () => {
  const evaluation = await evaluate({ recording: session(), config: parseConfig({}).config, onCall() {} });
  const standings = Object.fromEntries(comparePolicies([evaluation]).map((one) => [one.policy, one]));
  expect(standings.untouched).toMatchObject({ billRatio: 1, cuts: 0, factsNeeded: 2, factsInView: 2 });
  expect(standings["leantail, lean"]).toMatchObject({ factsInView: 1, searches: 1, searchesThatFound: 1 });
  expect(standings["leantail, lean"].billRatio).toBeLessThan(0.7);
  expect(standings["clear results at 100K"]).toMatchObject({ cuts: 1, factsInView: 1, searches: 0 });
  // It sends far fewer tokens, and costs more.
  const masking = standings["mask all but 10 results"];
  expect(masking.cuts).toBe(60);
  expect(masking.tokensSent).toBeLessThan(standings.untouched.tokensSent / 3);
  expect(masking.billRatio).toBeGreaterThan(2);
});

test("the round that recalls a missing fact is no part of the mean prompt", async () => {
  const blank = byRule(() => ({ send: async () => ({ prefixes: [{ key: "same", tokens: 1000 }], shown: [] }) }));
  const evaluation = await evaluate({
    recording: session(),
    config: parseConfig({}).config,
    onCall() {},
    policies: { blank },
  });
  expect(comparePolicies([evaluation])[1]).toMatchObject({ factsInView: 0, meanTokens: 1000, peakTokens: 1000 });
});

test("the conversation that a view keeps is measured with no questions", async () => {
  const talk = Array.from({ length: 300 }, (_, id) => [
    { kind: "said", at: 0, blocks: [textBlock(`Tell me about ${word(id)}.`)] },
    { kind: "reply", at: 0, id, model: "claude-sonnet-4-6", promptTokens: 0, blocks: [textBlock(prose(id, 20))] },
  ]);
  const policies = { lean: POLICIES["leantail, lean"], masking: POLICIES["mask all but 10 results"] };
  const evaluation = await evaluate({
    recording: recordEvents(talk.flat()),
    config: parseConfig({}).config,
    onCall() {},
    policies,
  });
  const [untouched, lean, masking] = comparePolicies([evaluation]).map((one) => one.lettersInView / one.lettersSaid);
  expect([untouched, masking]).toEqual([1, 1]);
  expect(lean).toBeGreaterThan(0.15);
  expect(lean).toBeLessThan(0.8);
});
