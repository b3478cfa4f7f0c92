import { expect, test } from "vitest";
import { CONVENTIONS } from "../src/agents/traits.ts";
import { parseConfig } from "../src/base/config/parse-config.ts";
import { makeCut } from "../src/core/policy/make-cut.ts";
import { assessRequest } from "../src/core/policy/request-state.ts";
import { anchorsIn } from "../src/core/transcript/anchors.ts";
import { originalsIn } from "../src/core/transcript/transcript.ts";
import { ReadingMemory } from "../src/engine/memory.ts";
import { readRequest } from "../src/formats/index.ts";

const { config } = parseConfig({});
const source = (name) =>
  Array.from({ length: 90 }, (_, line) => `export const ${name}Value${line} = ${line};`).join("\n");
const turn = (id, name, input, content) => [
  { role: "assistant", content: [{ type: "tool_use", id, name, input }] },
  { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] },
];

function session({ printed = "3 passed", folder = "/home/ann/projects/shop", answer = "yes", mail, edits = 1 } = {}) {
  const read = (name) => turn(name, "Read", { file_path: `${folder}/${name}.ts` }, source(name));
  const edit = (line) => ({ file_path: `${folder}/cart.ts`, old_string: `cartValue${line} =`, new_string: "sum =" });
  return [
    { role: "user", content: "Mend the cart." },
    ...turn("test", "Bash", { command: "npm test /home/ann/projects/shop/cart.ts" }, printed),
    ...turn("mail", "send_mail", mail ?? { to: "bob", subject: "Cart" }, "Sent."),
    { role: "assistant", content: "Shall I go on? ".repeat(90) },
    { role: "user", content: answer },
    ...["cart", "price", "stock"].flatMap(read),
    ...Array.from({ length: edits }, (_, line) => turn(`edit${line}`, "Edit", edit(line), "Done.")).flat(),
    ...Array.from({ length: 12 }, (_, id) => turn(`ls${id}`, "Bash", { command: "ls" }, "a b ".repeat(1500))).flat(),
  ];
}

const read = (memory, messages) =>
  memory
    .readerFor()
    .buildTranscript("anthropic", readRequest("anthropic", { model: "claude-sonnet-4-6", messages }, CONVENTIONS));

function summarise(memory, messages, focus) {
  const state = assessRequest({ transcript: read(memory, messages), config, now: 0 });
  return makeCut(state, { reason: "compress", times: [], focus }).layout.compaction.summary;
}

test("what was worked out about a part serves the next request, though its objects are new", () => {
  const memory = new ReadingMemory();
  const anchorsOfFirstRead = () => anchorsIn(originalsIn(read(memory, session()).messages)[8]);
  const first = anchorsOfFirstRead();
  expect(first.has("cartValue7")).toBe(true);
  expect(anchorsOfFirstRead()).toBe(first);
  memory.clear();
  expect(anchorsOfFirstRead()).not.toBe(first);
});

test.each([
  ["an old result changes", { printed: "Exit code 1\nError: no cart" }],
  ["most files are in another folder", { folder: "/home/ann/projects/store" }],
  ["the user answers otherwise", { answer: "Do go on, and mind the prices of all that is in stock." }],
  ["a call's arguments come in another order", { mail: { subject: "Cart", to: "bob" } }],
  ["a file is edited again", { edits: 3 }],
  ["a focus is given", {}, "priceValue80"],
])("a summary is the same with and without memory where %s", (_, change, focus) => {
  const memory = new ReadingMemory();
  const before = summarise(memory, session());
  const after = summarise(memory, session(change), focus);
  expect(after).not.toBe(before);
  expect(after).toBe(summarise(new ReadingMemory(), session(change), focus));
});
