import { asArray, asObject } from "../../base/json.ts";
import type { Marker } from "../marker.ts";
import {
  ANTHROPIC_LIMITS,
  BREAKPOINT,
  hasWords,
  markOn,
  OPENAI_LIMITS,
  placeBlocks,
  placesOwnBreakpoints,
  rolesOf,
  withBreakpoint,
  withCacheControl,
  writeMarks,
} from "../shared/place-marks.ts";
import { roleOf } from "./request.ts";

/** Gateways pass Anthropic's marks on from a text part. */
export const marker: Marker = {
  read(view, style) {
    if (style === "openai" && placesOwnBreakpoints(view)) return undefined;
    const key = style === "openai" ? BREAKPOINT : undefined;
    const items = asArray(view.messages);
    const blocks = [
      ...placeBlocks(view.tools, { role: "fixed", path: ["tools"], key }, () => false),
      ...rolesOf(items, roleOf).flatMap((role, index) => {
        const [item, path] = [asObject(items[index]), ["messages", index]];
        return [
          ...placeBlocks(item.content, { role, path: [...path, "content"], key }, hasWords),
          ...placeBlocks(item.tool_calls, { role, path: [...path, "tool_calls"], key }, () => false),
          ...(key ? [] : markOn(item, role, path)),
        ];
      }),
      ...(key ? [] : markOn(view, "user", [])),
    ];
    return { ...(key ? { ...OPENAI_LIMITS, hasLongLifetime: false } : ANTHROPIC_LIMITS), blocks };
  },
  write: (view, marks, style) => writeMarks(view, marks, style === "openai" ? withBreakpoint : withCacheControl),
};
