import { asArray, asObject, type JsonObject } from "../../base/json.ts";
import type { Mark } from "../../core/policy/plan-marks.ts";
import type { Marker, PlacedBlock } from "../marker.ts";
import { ANTHROPIC_LIMITS, lifetimeOf } from "../shared/place-marks.ts";
import { roleOf } from "./blocks.ts";
import { CACHE_POINT, isCachePoint, mayPrecedePoint, takesCachePoints } from "./cache-points.ts";
import { modelOf } from "./settings.ts";

/** A client's point is the mark of the block before it. One that follows no block counts by itself. */
function placeBlocks(list: unknown, role: PlacedBlock["role"], path: PlacedBlock["path"]): PlacedBlock[] {
  const placed: PlacedBlock[] = [];
  for (const [index, block] of asArray(list).map(asObject).entries()) {
    const [before, mark] = [placed.at(-1), lifetimeOf(block.cachePoint)];
    if (mark && before && !before.mark) before.mark = mark;
    else placed.push({ role, path: [...path, index], takesMark: role !== "system" && mayPrecedePoint(block), mark });
  }
  return placed;
}

/** A copy with a point after the block at this path, or with the client's own there made longer. */
function withPoint(value: unknown, [key = "", ...rest]: PlacedBlock["path"], mark: Mark<PlacedBlock>): unknown {
  if (typeof key === "string") return { ...asObject(value), [key]: withPoint(asObject(value)[key], rest, mark) };
  const list = asArray(value);
  if (rest.length) return list.with(key, withPoint(list[key], rest, mark));
  const point = { cachePoint: { ...CACHE_POINT.cachePoint, ...(mark.lifetime === "long" && { ttl: "1h" }) } };
  return list.toSpliced(isCachePoint(asObject(list[key])) ? key : key + 1, mark.block.mark ? 1 : 0, point);
}

export const marker: Marker = {
  read(view) {
    // A prompt that Bedrock keeps may have points of its own.
    if (!takesCachePoints(modelOf(view)) || view.promptVariables) return undefined;
    const blocks = [
      ...placeBlocks(asObject(view.toolConfig).tools, "fixed", ["toolConfig", "tools"]),
      ...placeBlocks(view.system, "fixed", ["system"]),
      ...asArray(view.messages).flatMap((item, index) =>
        placeBlocks(asObject(item).content, roleOf(item), ["messages", index, "content"]),
      ),
    ];
    return { ...ANTHROPIC_LIMITS, blocks };
  },
  // From the last back, so that the paths of earlier blocks hold.
  write: (view, marks) =>
    marks.reduceRight((marked: JsonObject, mark) => asObject(withPoint(marked, mark.block.path, mark)), view),
};
