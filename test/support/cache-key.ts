import { expect } from "vitest";
import { CONVERSE, WIRES } from "./wires.ts";

/** What the provider's cache is keyed on, block by block. */
function cacheKeyOf({ request, format }) {
  const blocks = ({ role, content }) =>
    [content].flat().map((block) => ({ role, block: block.type ? block : { type: "text", text: block } }));
  const history =
    format === CONVERSE
      ? request.messages.flatMap(({ role, content }) =>
          content.flatMap((block) => (block.cachePoint ? [] : { role, block })),
        )
      : format === "anthropic"
        ? request.messages.flatMap(blocks)
        : request[WIRES[format].key];
  return JSON.stringify([request.tools ?? request.toolConfig, ...history], (key, value) =>
    key === "cache_control" ? undefined : value,
  ).slice(0, -1);
}

export function expectEachToExtendTheLast(received) {
  for (const [index, call] of received.slice(1).entries()) {
    const before = cacheKeyOf(received[index]);
    expect(cacheKeyOf(call).slice(0, before.length)).toBe(before);
  }
}
