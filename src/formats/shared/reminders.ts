import { asObject, type JsonObject, omit } from "../../base/json.ts";
import { CACHE_MARKS, findCacheMarks, toBlocks } from "./content.ts";

/** Parts a block into the block without its cache mark, and the fields that make up that mark. */
export type TakeMark = (block: JsonObject) => [JsonObject, JsonObject];

const takeUsualMark: TakeMark = (block) => [omit(block, CACHE_MARKS), findCacheMarks([block])];

/**
 * A user's message with a block for each reminder after its own. A cache mark on its last block moves to the last
 * reminder, which would otherwise be paid for as plain input now and written to the cache on the next call.
 */
export function withReminderBlocks(
  item: unknown,
  reminders: string[] | undefined,
  { textType = "text", takeMark = takeUsualMark } = {},
): unknown {
  if (!reminders) return item;
  const own = toBlocks(asObject(item).content, textType);
  const [last, mark] = takeMark(asObject(own.at(-1)));
  const added = reminders.map((text, place) => ({ type: textType, text, ...(place === reminders.length - 1 && mark) }));
  return { ...asObject(item), content: [...(Object.keys(mark).length ? own.with(-1, last) : own), ...added] };
}
