import { asArray, asObject, asObjects, asString, type JsonObject } from "../../base/json.ts";
import { cachePointsIn, takesCachePoints } from "../bedrock-converse/cache-points.ts";
import type { Marker, PlacedBlock } from "../marker.ts";
import { toBlocks } from "../shared/content.ts";
import {
  ANTHROPIC_LIMITS,
  hasWords,
  lifetimeOf,
  placeBlocks,
  withCacheControl,
  writeMarks,
} from "../shared/place-marks.ts";

/** The class for Converse, and the names by which a model of it is created. */
const CONVERSE = /^(chat_bedrock_converse|bedrock|aws)$/;

/** Only a user's block can take a mark. */
const placeMessages = (view: JsonObject, takesMark: (block: JsonObject) => boolean) =>
  asArray(view.messages).flatMap((item, index): PlacedBlock[] => {
    const { type, content, tool_calls } = asObject(item);
    const [role, path] = [type === "ai" ? "assistant" : "user", ["messages", index, "content"]] as const;
    return [
      ...placeBlocks(content, { role, path: [...path] }, (block) => type === "human" && takesMark(block)),
      ...asArray(tool_calls).map(() => ({ role, path: [...path], takesMark: false })),
    ];
  });

/** The class for Converse turns a mark on the request into points after the tools, the system prompt and the last message. */
function readConverse(view: JsonObject): ReturnType<Marker["read"]> {
  const messages = asObjects(view.messages);
  const hasOwnPoints = [{ content: view.systemContent }, ...messages].some((item) => cachePointsIn(item).length);
  if (view.cache_control || hasOwnPoints || !takesCachePoints(asString(view.model))) return undefined;
  const { type, content } = messages.at(-1) ?? {};
  // Bedrock refuses a point after some documents.
  const takesMark = type === "tool" || (type === "human" && hasWords(toBlocks(content).at(-1)));
  const blocks = [...placeMessages(view, () => false), { role: "user" as const, path: [], takesMark }];
  return { ...ANTHROPIC_LIMITS, hasLongLifetime: false, blocks };
}

/**
 * A tool's message has no place for a mark, so the prompt's end is marked on the request, as LangChain's own middleware
 * does. Only its classes for Anthropic and Converse pass that on. A mark on a tool cannot be lengthened from here.
 */
export const marker: Marker = {
  read(view, style) {
    if (style !== "anthropic") return undefined;
    if (view.modelType !== "anthropic") return CONVERSE.test(asString(view.modelType)) ? readConverse(view) : undefined;
    const blocks: PlacedBlock[] = [
      ...placeBlocks(view.tools, { role: "fixed", path: ["tools"] }, () => false),
      ...placeBlocks(view.systemContent, { role: "fixed", path: ["systemContent"] }, hasWords),
      ...placeMessages(view, hasWords),
      { role: "user", path: [], takesMark: true, mark: lifetimeOf(view.cache_control) },
    ];
    const hasLongLifetime = asObjects(view.tools).every(({ cache_control }) => lifetimeOf(cache_control) !== "usual");
    return { ...ANTHROPIC_LIMITS, hasLongLifetime, blocks };
  },
  write: (view, marks) => writeMarks(view, marks, withCacheControl),
};
