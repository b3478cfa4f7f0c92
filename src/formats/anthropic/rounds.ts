import { parseExact } from "../../base/exact-json.ts";
import {
  asArray,
  asNumber,
  asObject,
  asObjects,
  asString,
  type JsonObject,
  tryParse,
  withCounts,
} from "../../base/json.ts";
import { sum } from "../../base/lists.ts";
import type { Answer, IsOurs, Rounds, Splicer } from "../rounds.ts";
import { findCacheMarks, isThinkingBlock, nestedBlocks, toBlocks } from "../shared/content.ts";

const isCall = (block: JsonObject) => block.type === "tool_use";

function toResultBlock({ id, text, media, isError }: Answer): JsonObject {
  const type = media?.mediaType.startsWith("image/") ? "image" : media?.mediaType === "application/pdf" && "document";
  const source = { type: "base64", media_type: media?.mediaType, data: media?.data };
  const content = type
    ? [
        { type: "text", text },
        { type, source },
      ]
    : text;
  return { type: "tool_result", tool_use_id: id, content, ...(isError && { is_error: true }) };
}

function applyDelta(block: JsonObject, { type, ...delta }: JsonObject): void {
  if (type === "citations_delta") block.citations = [...asArray(block.citations), delta.citation];
  else
    for (const [key, value] of Object.entries(delta))
      block[key] = typeof value === "string" ? asString(block[key]) + value : value;
}

function finished({ partial_json: json, ...block }: JsonObject): JsonObject {
  return tryParse(asString(json)) === undefined ? block : { ...block, input: parseExact(asString(json)) };
}

function splicer(isOurs: IsOurs): Splicer {
  let message: JsonObject = {};
  let ending: JsonObject = {};
  /** This round's blocks, each with the index that the client knows it by. */
  let blocks = new Map<unknown, { block: JsonObject; index?: number }>();
  let stopped = false;
  let hiding = false;
  let shown = 0;
  return {
    feed(event) {
      const { type } = event;
      if (type === "message_start") message = asObject(event.message);
      else if (type === "message_stop") stopped = true;
      else if (type === "message_delta") {
        ending = event;
        message = { ...message, ...asObject(event.delta), usage: withCounts(message.usage, event.usage) };
      } else {
        if (type === "content_block_start") {
          const block = { ...asObject(event.content_block) };
          const hidden = isCall(block) && isOurs(block.name);
          blocks.set(event.index, { block, index: hidden ? undefined : shown++ });
          hiding ||= hidden;
        }
        const open = blocks.get(event.index);
        if (!open) return [event];
        applyDelta(open.block, asObject(event.delta));
        if (open.index === undefined) return [];
        return [open.index === event.index ? event : { ...event, index: open.index }];
      }
      return hiding ? [] : [event];
    },
    endRound() {
      const reply = stopped
        ? { ...message, content: Array.from(blocks.values(), ({ block }) => finished(block)) }
        : undefined;
      [blocks, stopped] = [new Map(), false];
      return reply;
    },
    finish: ({ stop_reason, usage }) => [
      // The client has the first round's counts, and keeps any that this event leaves out.
      {
        ...ending,
        type: "message_delta",
        delta: { ...asObject(ending.delta), stop_reason },
        usage: withCounts({ input_tokens: 0, cache_read_input_tokens: 0, cache_creation_input_tokens: 0 }, usage),
      },
      { type: "message_stop" },
    ],
  };
}

export const anthropicRounds: Rounds = {
  withTools: (request, tools) => ({
    ...request,
    tools: [...asArray(request.tools), ...tools],
  }),
  roomIn({ tool_choice, output_config }) {
    const forced = /^(tool|none)$/.test(asString(asObject(tool_choice).type));
    return forced || asObject(output_config).format ? "fixed" : "free";
  },
  withoutRecall: (request, isOurs) =>
    asObject(request.tool_choice).type === "any"
      ? { ...request, tools: asObjects(request.tools).filter(({ name }) => !isOurs(name)) }
      : { ...request, tool_choice: { type: "none" } },
  read(reply) {
    // The provider can send an empty text block, and refuses to take one back.
    const content = asObjects(reply.content).filter(({ type, text }) => type !== "text" || asString(text).trim());
    return {
      items: content.length ? [{ role: "assistant", content }] : [],
      calls: content.filter(isCall).map(({ id, name, input }) => ({ id: asString(id), name: asString(name), input })),
      cutShort: reply.stop_reason !== "tool_use",
    };
  },
  withAnswers(answers, following) {
    if (!answers.length) return following;
    const next = asObject(following[0]);
    const [merged, rest] = next.role === "user" ? [next, following.slice(1)] : [{ role: "user" }, following];
    return [{ ...merged, content: [...answers.map(toResultBlock), ...toBlocks(asObject(merged).content)] }, ...rest];
  },
  fit(items, echo) {
    const echoed = nestedBlocks(echo);
    // A client that leaves thinking out does so for the replies around this one too, and a chain of it may have no gap.
    const thinks = echoed.some(isThinkingBlock);
    const fitted = asObjects(items)
      .map((item) => ({
        ...item,
        content: asObjects(item.content).filter((block) => thinks || !isThinkingBlock(block)),
      }))
      .filter(({ content }) => content.length);
    const { content = [] } = fitted.at(-1) ?? {};
    const last = content.findLastIndex((block) => !isThinkingBlock(block));
    if (last >= 0) content[last] = { ...content[last], ...findCacheMarks(echoed) };
    return fitted;
  },
  join(replies, isOurs) {
    const last = replies.at(-1) ?? {};
    const content = replies
      .flatMap((reply) => asObjects(reply.content))
      .filter((block) => !(isCall(block) && isOurs(block.name)));
    const output_tokens = sum(replies, ({ usage }) => asNumber(asObject(usage).output_tokens));
    const stop_reason = last.stop_reason === "tool_use" && !content.some(isCall) ? "end_turn" : last.stop_reason;
    return { ...last, content, stop_reason, usage: { ...asObject(last.usage), output_tokens } };
  },
  splicer,
};
