import { asObject } from "../../base/json.ts";
import type { Marker } from "../marker.ts";
import {
  BREAKPOINT,
  hasWords,
  OPENAI_LIMITS,
  placeBlocks,
  placesOwnBreakpoints,
  rolesOf,
  withBreakpoint,
  writeMarks,
} from "../shared/place-marks.ts";
import { itemRole } from "./request.ts";

export const marker: Marker = {
  read(view, style) {
    const { input } = view;
    if (style !== "openai" || !Array.isArray(input) || placesOwnBreakpoints(view)) return undefined;
    const blocks = rolesOf(input, itemRole).flatMap((role, index) => {
      const item = asObject(input[index]);
      const field = item.content ? "content" : "output";
      return placeBlocks(item[field], { role, path: ["input", index, field], key: BREAKPOINT }, hasWords);
    });
    return { ...OPENAI_LIMITS, hasLongLifetime: true, blocks };
  },
  write: (view, marks) => writeMarks(view, marks, withBreakpoint, "input_text"),
};
