import { asArray, asObject, asString, type JsonObject } from "../../base/json.ts";
import type { Marker } from "../marker.ts";
import {
  ANTHROPIC_LIMITS,
  hasWords,
  markOn,
  placeBlocks,
  withCacheControl,
  writeMarks,
} from "../shared/place-marks.ts";

const takesMark = (block: JsonObject) =>
  hasWords(block) || /^(image|document|search_result|tool_use|tool_result)$/.test(asString(block.type));

export const marker: Marker = {
  read(view, style) {
    if (style !== "anthropic") return undefined;
    const blocks = [
      ...placeBlocks(view.tools, { role: "fixed", path: ["tools"] }, (tool) => !tool.defer_loading),
      ...placeBlocks(view.system, { role: "fixed", path: ["system"] }, takesMark),
      ...asArray(view.messages).flatMap((item, index) => {
        const { role: given, content } = asObject(item);
        const role = given === "assistant" || given === "system" ? given : "user";
        return placeBlocks(content, { role, path: ["messages", index, "content"] }, takesMark);
      }),
      ...markOn(view, "user", []),
    ];
    return { ...ANTHROPIC_LIMITS, blocks };
  },
  write: (view, marks) => writeMarks(view, marks, withCacheControl),
};
