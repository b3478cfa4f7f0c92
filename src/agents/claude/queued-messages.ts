import { asObject, asObjects, asString, type JsonObject } from "../../base/json.ts";
import { groupBy } from "../../base/lists.ts";
import { toBlocks } from "../../formats/shared/content.ts";

/** Some versions queue this record of a background task, which the model never sees. */
const TASK_RECORD = /^\{"task_id":/;

const textOf = (content: unknown) =>
  asObjects(toBlocks(content))
    .map(({ text }) => asString(text))
    .join("\n")
    .trim();

function isPrompt({ type, isMeta, message }: JsonObject): boolean {
  return type === "user" && !isMeta && !asObjects(asObject(message).content).some((one) => one.type === "tool_result");
}

/**
 * What is typed while the agent works waits in a queue. `dequeue` makes it the next prompt, `popAll` gives it back to
 * the user, and `remove` hands it to the agent in mid-turn. Newer versions then log an attachment with the words. This
 * adds that attachment where the log has none.
 */
export function withQueuedMessages(records: JsonObject[]): JsonObject[] {
  const attached = groupBy(
    [...records.entries()].filter(([, { attachment }]) => asObject(attachment).type === "queued_command"),
    ([, { attachment }]) => textOf(asObject(attachment).prompt),
  );
  let queue: { content: unknown; place: number }[] = [];
  let lastPrompt = -1;
  return records.map((record, place) => {
    const { type, operation, content } = record;
    if (isPrompt(record)) lastPrompt = place;
    if (type !== "queue-operation") return record;
    if (operation === "enqueue") queue.push({ content, place });
    else if (operation === "dequeue") queue.shift();
    else if (operation === "popAll") queue = [];
    if (operation !== "remove") return record;

    // What waits from before the last prompt may be left over from a run that was killed.
    const taken = content
      ? queue.find((one) => textOf(one.content) === textOf(content))
      : (queue.find((one) => one.place > lastPrompt) ?? queue[0]);
    queue = queue.filter((one) => one !== taken);
    const prompt = content || taken?.content;
    const logged = attached.get(textOf(prompt)) ?? [];
    const own = logged.findIndex(([at]) => at > (taken?.place ?? lastPrompt));
    if (own >= 0) logged.splice(own, 1);
    const isMissing = prompt && own < 0 && !TASK_RECORD.test(textOf(prompt));
    return isMissing ? { ...record, attachment: { type: "queued_command", prompt } } : record;
  });
}
