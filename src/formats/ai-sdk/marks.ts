import { asArray, asObject, asObjects, asString, type JsonObject } from "../../base/json.ts";
import { takesCachePoints } from "../bedrock-converse/cache-points.ts";
import type { Marker, PlacedBlock } from "../marker.ts";
import { ANTHROPIC_LIMITS, hasWords, lifetimeOf, rolesOf, toCacheControl, writeMarks } from "../shared/place-marks.ts";
import { type ClaudeHost, claudeHostOf, readProviderOptions } from "./claude-host.ts";

type Holder = [value: unknown, path: PlacedBlock["path"]];

/** One block, whose mark stands on the first of these that has one. A new mark goes on the first of all. */
function place(
  host: ClaudeHost,
  role: PlacedBlock["role"],
  takesMark: boolean,
  ...holders: [Holder, ...Holder[]]
): PlacedBlock {
  const [value, path] = holders.find(([holder]) => host.readMark(holder)) ?? holders[0];
  return { role, takesMark, path, mark: lifetimeOf(host.readMark(value)) };
}

function placeMessage(
  host: ClaudeHost,
  item: JsonObject,
  role: PlacedBlock["role"],
  path: PlacedBlock["path"],
): PlacedBlock[] {
  if (typeof item.content === "string")
    return [place(host, role, role === "fixed" && /\S/.test(item.content), [item, path])];
  return asObjects(item.content).map((part, index, parts) => {
    const type = asString(part.type);
    const other = role === "tool" ? "tool-result" : role === "user" ? "file" : "tool-call";
    const takesMark = hasWords(part) || (type === other && (type !== "file" || !host.isConverse));
    const at = [...path, "content", index];
    const inOutput = asArray(asObject(part.output).value).map(
      (one, item): Holder => [one, [...at, "output", "value", item]],
    );
    const onMessage: Holder[] = index === parts.length - 1 ? [[item, path]] : [];
    return place(host, role, takesMark, [part, at], [part.output, [...at, "output"]], ...inOutput, ...onMessage);
  });
}

/** Providers that serve no Claude ignore these options. */
export const marker: Marker = {
  read(view, style) {
    const host = claudeHostOf(view);
    if (style !== "anthropic" || (host.isConverse && !takesCachePoints(asString(view.model)))) return undefined;
    const items = asObjects(view.prompt);
    const roles = rolesOf(items, ({ role }) => asString(role) as PlacedBlock["role"]);
    const blocks = [
      ...asObjects(view.tools).map((tool, index) => {
        const takesMark =
          !host.isConverse && tool.type === "function" && !readProviderOptions(tool, "anthropic").deferLoading;
        return place(host, "fixed", takesMark, [tool, ["tools", index]]);
      }),
      ...items.flatMap((item, index) => placeMessage(host, item, roles[index] ?? "user", ["prompt", index])),
      ...(host.readMark(view) ? [place(host, "user", false, [view, []])] : []),
    ];
    return { ...ANTHROPIC_LIMITS, blocks };
  },
  write(view, marks) {
    const host = claudeHostOf(view);
    return writeMarks(view, marks, (holder, lifetime) =>
      host.withMark(holder, toCacheControl(host.readMark(holder) ?? host.newMark, lifetime)),
    );
  },
};
