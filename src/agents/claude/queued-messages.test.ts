import { expect, test } from "vitest";
import { reader } from "./log.ts";

const queue = (operation, content) => ({ type: "queue-operation", operation, content });
const prompt = (content) => ({ type: "user", message: { role: "user", content } });
const attached = (words) => ({ type: "attachment", attachment: { type: "queued_command", prompt: words } });

function typedIn(...records) {
  const { items } = reader.read([prompt("Start."), ...records]);
  return items.flatMap(({ content }) => content.map(({ text }) => text)).slice(1);
}

test.each([
  ["taken in mid-turn", [queue("enqueue", "A"), queue("enqueue", "B"), queue("remove"), queue("remove")], ["A", "B"]],
  ["taken out of turn", [queue("enqueue", "A"), queue("enqueue", "B"), queue("remove", "B")], ["B"]],
  ["queued as blocks", [queue("enqueue", [{ type: "text", text: "A" }]), queue("remove")], ["A"]],
  ["also logged as an attachment", [queue("enqueue", "A"), queue("remove"), attached("A")], ["A"]],
  ["logged as an attachment first", [queue("enqueue", "A"), attached("A"), queue("remove")], ["A"]],
  ["made the next prompt", [queue("enqueue", "A"), queue("dequeue"), prompt("A")], ["A"]],
  ["taken back", [queue("enqueue", "A"), queue("popAll", "A"), queue("enqueue", "B"), queue("remove")], ["B"]],
  ["left by a killed run", [queue("enqueue", "A"), prompt("B"), queue("enqueue", "C"), queue("remove")], ["B", "C"]],
  ["only a task's record", [queue("enqueue", '{"task_id":"b1"}'), queue("remove")], []],
])("a log has each queued message that the agent saw, once: %s", (_, records, expected) => {
  expect(typedIn(...records)).toEqual(expected);
});
