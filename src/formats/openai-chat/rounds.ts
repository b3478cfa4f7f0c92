import { findTerms } from "../../base/config/model-terms.ts";
import { asArray, asObject, asObjects, asString, isObject, type JsonObject, omit } from "../../base/json.ts";
import { BEFORE_AN_IMAGE } from "../../core/transcript/attachments.ts";
import { PROVIDERS } from "../providers/providers.ts";
import type { IsOurs, Rounds, Splicer } from "../rounds.ts";
import { toBlocks } from "../shared/content.ts";
import { paragraphBreakAfter } from "../shared/events.ts";
import { isImage, joinUsage, roomIn, toDataUrl, wholeArguments, withoutRecall } from "../shared/openai-rounds.ts";

const GROWING = /^(content|refusal|reasoning|reasoning_content|arguments|text|thinking|summary|input)$/;

const NEVER_ECHOED = ["annotations", ...PROVIDERS.flatMap(({ neverEchoed = [] }) => neverEchoed)];
const BRIDGE = { role: "assistant", content: BEFORE_AN_IMAGE };

const choiceIn = (reply: JsonObject | undefined) => asObjects(reply?.choices)[0] ?? {};
const messageIn = (reply: JsonObject | undefined) => asObject(choiceIn(reply).message);
const calledTool = (call: JsonObject) => asObject(call.function ?? call.custom).name;
/** Adds to content that is a list of chunks, or has become one. A chunk continues the one before if that is of its type. */
function growChunks(before: unknown, added: unknown): JsonObject[] {
  const chunks = asObjects(toBlocks(before || []));
  for (const chunk of asObjects(toBlocks(added || []))) {
    const last = chunks.at(-1);
    if (last?.type === "text" && chunk.type === "text") grow(last, chunk);
    else if (last?.type === "thinking" && chunk.type === "thinking")
      Object.assign(last, chunk, { thinking: growChunks(last.thinking, chunk.thinking) });
    else chunks.push(structuredClone(chunk));
  }
  return chunks;
}

function joinContent(all: unknown[]): string | JsonObject[] {
  if (all.some(Array.isArray)) return all.flatMap((content) => asObjects(toBlocks(content || [])));
  return all
    .map(asString)
    .filter(Boolean)
    .reduce((joined, text) => joined + paragraphBreakAfter(joined) + text, "");
}

/** Adds a delta to what came before it. In a list, an entry with a known index and type continues that entry. */
function grow(target: JsonObject, delta: JsonObject): JsonObject {
  for (const [key, value] of Object.entries(delta)) {
    if (key === "content" && [target[key], value].some(Array.isArray)) target[key] = growChunks(target[key], value);
    else if (typeof value === "string" && GROWING.test(key)) target[key] = asString(target[key]) + value;
    else if (isObject(value)) target[key] = grow(asObject(target[key]), value);
    else if (Array.isArray(value)) {
      const list = asObjects(target[key]);
      for (const entry of asObjects(value)) {
        const begun = list.findLast(
          ({ index, type }) => index !== undefined && index === entry.index && type === entry.type,
        );
        if (begun) grow(begun, entry);
        else list.push(grow({}, entry));
      }
      target[key] = list;
    } else if (value) target[key] = value;
    else target[key] ??= value;
  }
  return target;
}

function splicer(isOurs: IsOurs): Splicer {
  const newRound = () => ({
    message: {} as JsonObject,
    /** Each with the index that the client knows it by, once its name has come. */
    calls: [] as { call: JsonObject; given: unknown; index?: number }[],
    finish_reason: undefined as unknown,
    usage: undefined as unknown,
  });
  let round = newRound();
  let head: JsonObject | undefined;
  let hiding = false;
  let later = false;
  let usageStandsAlone = false;
  let shown = 0;
  let text = "";

  const fragmentsToShow = (fragment: JsonObject): JsonObject[] => {
    // Some servers send no index, and some give every call the same one.
    const given = fragment.index;
    const begun = round.calls.findLast(
      (one) => one.given === given && (!fragment.id || !one.call.id || one.call.id === fragment.id),
    );
    const open = begun ?? { call: {}, given, index: undefined };
    if (!begun) round.calls.push(open);
    const named = calledTool(open.call);
    const name = calledTool(grow(open.call, omit(fragment, ["index"])));
    hiding ||= isOurs(name);
    if (!name || isOurs(name)) return [];
    open.index ??= shown++;
    return [{ ...(named ? fragment : structuredClone(open.call)), index: open.index }];
  };

  return {
    feed(event) {
      if (!event.choices && !event.usage) return [event];
      head ??= event.id
        ? { id: event.id, object: event.object, created: event.created, model: event.model }
        : undefined;
      const choice = choiceIn(event);
      const { tool_calls: fragments, ...said } = asObject(choice.delta);
      const calls = asObjects(fragments).flatMap(fragmentsToShow);
      const startsText = later && asString(said.content) && !round.message.content;
      grow(round.message, said);
      round.finish_reason = choice.finish_reason ?? round.finish_reason;
      round.usage = event.usage ?? choice.usage ?? round.usage;
      usageStandsAlone ||= Boolean(event.usage) && !asArray(event.choices).length;
      if (startsText) said.content = paragraphBreakAfter(text) + said.content;
      text = asString(said.content) || text;
      if (!hiding && calls.length === asArray(fragments).length) return [event];

      const delta = { ...omit(said, later ? ["role"] : []), ...(calls.length > 0 && { tool_calls: calls }) };
      if (!Object.values(delta).some(Boolean)) return [];
      return [
        { ...omit(event, ["usage"]), ...head, choices: [{ ...omit(choice, ["usage"]), delta, finish_reason: null }] },
      ];
    },
    endRound() {
      const { message, calls, finish_reason, usage } = round;
      const tool_calls = calls.map(({ call }) => ({ type: "function", ...call }));
      [round, later] = [newRound(), true];
      const whole = { role: "assistant", content: null, ...message, ...(tool_calls.length > 0 && { tool_calls }) };
      return finish_reason ? { choices: [{ message: whole, finish_reason }], usage } : undefined;
    },
    finish({ usage, ...joined }) {
      const end = { ...head, choices: [{ index: 0, delta: {}, finish_reason: choiceIn(joined).finish_reason }] };
      // A client that has not asked for a chunk without choices may fail on one.
      return usageStandsAlone ? [end, { ...head, choices: [], usage }] : [{ ...end, usage }];
    },
  };
}

export const chatRounds: Rounds = {
  withTools: (request, tools) => ({
    ...request,
    tools: [...asArray(request.tools), ...tools],
  }),
  roomIn,
  withoutRecall,
  read(reply) {
    const { tool_calls: given, ...message } = omit(messageIn(reply), NEVER_ECHOED);
    const calls = asObjects(given).map((call): JsonObject => {
      const fn = asObject(call.function);
      return call.function ? { ...call, function: { ...fn, arguments: wholeArguments(fn.arguments) } } : call;
    });
    return {
      items: [calls.length ? { ...message, tool_calls: calls } : { ...message, content: message.content ?? "" }],
      calls: calls.map((call) => ({
        id: asString(call.id),
        name: asString(calledTool(call)),
        input: asObject(call.function).arguments,
      })),
      cutShort: /^(length|content_filter)$/.test(asString(choiceIn(reply).finish_reason)),
    };
  },
  withAnswers(answers, following, model) {
    const results = answers.map(({ id, text }) => ({ role: "tool", tool_call_id: id, content: text }));
    // A result is text alone, so an image comes after the last of them.
    const content = answers
      .filter(isImage)
      .map(({ media }) => ({ type: "image_url", image_url: { url: toDataUrl(media) } }));
    const end = [...following, {}].findIndex((item) => asObject(item).role !== "tool");
    if (!content.length) return [...results, ...following];
    const shown = [...(findTerms(model).needsReplyAfterResults ? [BRIDGE] : []), { role: "user", content }];
    return [...results, ...following.toSpliced(end, 0, ...shown)];
  },
  join(replies, isOurs) {
    const last = replies.at(-1);
    const calls = asObjects(messageIn(last).tool_calls).filter((call) => !isOurs(calledTool(call)));
    const content = joinContent(replies.map((reply) => messageIn(reply).content));
    const message = {
      ...omit(messageIn(last), ["tool_calls"]),
      content: content.length ? content : calls.length ? null : "",
      ...(calls.length > 0 && { tool_calls: calls }),
    };
    const { finish_reason: given } = choiceIn(last);
    const finish_reason = given === "tool_calls" && !calls.length ? "stop" : given;
    return {
      ...last,
      choices: [{ ...choiceIn(last), message, finish_reason }],
      usage: joinUsage(replies, ["prompt_tokens", "completion_tokens"]),
    };
  },
  splicer,
};
