import { asArray, asObject, asObjects } from "../../base/json.ts";
import type { Marker, PlacedBlock } from "../marker.ts";
import {
  ANTHROPIC_LIMITS,
  hasWords,
  lifetimeOf,
  placeBlocks,
  withCacheControl,
  writeMarks,
} from "../shared/place-marks.ts";

/**
 * A tool's message has no place for a mark, so the prompt's end is marked on the request, as LangChain's own middleware
 * does. Only its class for Anthropic passes that on. A mark on a tool cannot be lengthened from here.
 */
export const marker: Marker = {
  read(view, style) {
    if (style !== "anthropic" || view.modelType !== "anthropic") return undefined;
    const blocks: PlacedBlock[] = [
      ...placeBlocks(view.tools, { role: "fixed", path: ["tools"] }, () => false),
      ...placeBlocks(view.systemContent, { role: "fixed", path: ["systemContent"] }, hasWords),
      ...asArray(view.messages).flatMap((item, index): PlacedBlock[] => {
        const { type, content, tool_calls } = asObject(item);
        const [role, path] = [type === "ai" ? "assistant" : "user", ["messages", index, "content"]] as const;
        return [
          ...placeBlocks(content, { role, path: [...path] }, (block) => type === "human" && hasWords(block)),
          ...asArray(tool_calls).map(() => ({ role, path: [...path], takesMark: false })),
        ];
      }),
      { role: "user", path: [], takesMark: true, mark: lifetimeOf(view.cache_control) },
    ];
    const hasLongLifetime = asObjects(view.tools).every(({ cache_control }) => lifetimeOf(cache_control) !== "usual");
    return { ...ANTHROPIC_LIMITS, hasLongLifetime, blocks };
  },
  write: (view, marks) => writeMarks(view, marks, withCacheControl),
};
