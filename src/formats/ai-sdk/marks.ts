import { asArray, asObject, asObjects, asString, type JsonObject } from "../../base/json.ts";
import type { Marker, PlacedBlock } from "../marker.ts";
import { ANTHROPIC_LIMITS, hasWords, lifetimeOf, rolesOf, toCacheControl, writeMarks } from "../shared/place-marks.ts";

export const readProviderOptions = (value: unknown, provider: string): JsonObject =>
  asObject(asObject(asObject(value).providerOptions)[provider]);

export function readCacheMark(value: unknown): unknown {
  const { cacheControl, cache_control } = readProviderOptions(value, "anthropic");
  return cacheControl ?? cache_control;
}

type Holder = [value: unknown, path: PlacedBlock["path"]];

/** One block, whose mark stands on the first of these that has one. A new mark goes on the first of all. */
function place(role: PlacedBlock["role"], takesMark: boolean, ...holders: [Holder, ...Holder[]]): PlacedBlock {
  const [value, path] = holders.find(([holder]) => readCacheMark(holder)) ?? holders[0];
  return { role, takesMark, path, mark: lifetimeOf(readCacheMark(value)) };
}

function placeMessage(item: JsonObject, role: PlacedBlock["role"], path: PlacedBlock["path"]): PlacedBlock[] {
  if (typeof item.content === "string") return [place(role, role === "fixed" && /\S/.test(item.content), [item, path])];
  return asObjects(item.content).map((part, index, parts) => {
    const type = asString(part.type);
    const takesMark =
      hasWords(part) || type === (role === "tool" ? "tool-result" : role === "user" ? "file" : "tool-call");
    const at = [...path, "content", index];
    const inOutput = asArray(asObject(part.output).value).map(
      (one, item): Holder => [one, [...at, "output", "value", item]],
    );
    const onMessage: Holder[] = index === parts.length - 1 ? [[item, path]] : [];
    return place(role, takesMark, [part, at], [part.output, [...at, "output"]], ...inOutput, ...onMessage);
  });
}

/** Providers that serve no Claude ignore these options. */
export const marker: Marker = {
  read(view, style) {
    if (style !== "anthropic") return undefined;
    const items = asObjects(view.prompt);
    const roles = rolesOf(items, ({ role }) => asString(role) as PlacedBlock["role"]);
    const blocks = [
      ...asObjects(view.tools).map((tool, index) => {
        const takesMark = tool.type === "function" && !readProviderOptions(tool, "anthropic").deferLoading;
        return place("fixed", takesMark, [tool, ["tools", index]]);
      }),
      ...items.flatMap((item, index) => placeMessage(item, roles[index] ?? "user", ["prompt", index])),
      ...(readCacheMark(view) ? [place("user", false, [view, []])] : []),
    ];
    return { ...ANTHROPIC_LIMITS, blocks };
  },
  write: (view, marks) =>
    writeMarks(view, marks, (holder, lifetime) => {
      const cacheControl = toCacheControl(readCacheMark(holder), lifetime);
      const anthropic = { ...readProviderOptions(holder, "anthropic"), cacheControl };
      return { ...holder, providerOptions: { ...asObject(holder.providerOptions), anthropic } };
    }),
};
