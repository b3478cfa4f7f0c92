import { asArray, asObject, asObjects, asString, type JsonObject, omit } from "../../base/json.ts";
import type { Answer, IsOurs, Rounds, Splicer } from "../rounds.ts";
import { isImage, joinUsage, roomIn, toDataUrl, wholeArguments, withoutRecall } from "../shared/openai-rounds.ts";

const OPENING = /^response\.(created|queued|in_progress)$/;
const ENDING = /^response\.(completed|incomplete)$/;

export const isOpening = ({ type }: JsonObject): boolean => OPENING.test(asString(type)) || type === "keepalive";

const calledTool = ({ type, namespace, name }: JsonObject) =>
  type === "function_call" && !namespace ? name : undefined;
// The provider runs its own tools within a round. Any other call waits for the client.
const awaitsClient = ({ type, call_id, execution }: JsonObject) =>
  type === "mcp_approval_request" || (asString(type).endsWith("_call") && Boolean(call_id) && execution !== "server");

function toResultItem(answer: Answer): JsonObject {
  const { id, text, media } = answer;
  const file = media?.mediaType === "application/pdf" && {
    type: "input_file",
    filename: "original.pdf",
    file_data: toDataUrl(media),
  };
  const part = isImage(answer) ? { type: "input_image", image_url: toDataUrl(media) } : file;
  return { type: "function_call_output", call_id: id, output: part ? [{ type: "input_text", text }, part] : text };
}

function splicer(isOurs: IsOurs): Splicer {
  /** For each of this round's items, the index that the client knows it by. It is kept under each of the item's names. */
  let indices = new Map<unknown, number | undefined>();
  let items: unknown[] = [];
  let ending: JsonObject = {};
  let ended = false;
  let hiding = false;
  let shown = 0;
  let sequence = 0;
  let openedAs: unknown;
  const numbered = (event: JsonObject): JsonObject[] => {
    const sequence_number = sequence++;
    return [hiding ? { ...event, sequence_number } : event];
  };
  return {
    feed(event) {
      const type = asString(event.type);
      if (OPENING.test(type)) openedAs ??= asObject(event.response).id;
      if (ENDING.test(type)) [ending, ended] = [event, true];
      if (hiding && (ENDING.test(type) || OPENING.test(type))) return [];
      if (type === "response.output_item.done") items.push(event.item);
      const item = asObject(event.item);
      // llama.cpp sends no `output_index`, and its deltas give a call's `call_id` as their `item_id`.
      const ids = [event.item_id, item.id, item.call_id].filter(Boolean);
      const key = event.output_index ?? ids.find((id) => indices.has(id)) ?? ids[0];
      if (event.item && !indices.has(key)) {
        const index = isOurs(calledTool(item)) ? undefined : shown++;
        for (const name of [key, ...ids]) indices.set(name, index);
        hiding ||= isOurs(calledTool(item));
      }
      if (!hiding || !indices.has(key)) return numbered(event);
      const output_index = indices.get(key);
      return output_index === undefined ? [] : numbered({ ...event, output_index });
    },
    endRound() {
      // Some servers leave the output out of the last event.
      const reply = ended ? { ...asObject(ending.response), output: items } : undefined;
      [indices, items, ended] = [new Map(), [], false];
      return reply;
    },
    // An SDK may refuse a stream whose id changes. A request that continues the reply gets the last round's id back.
    finish: (response) => numbered({ ...ending, response: { ...response, id: openedAs ?? response.id } }),
  };
}

export const responsesRounds: Rounds = {
  withTools(request, added) {
    const [first, ...rest] = asArray(request.input);
    const { type, tools: own } = asObject(first);
    // Codex gives its tools in the first item, to a route that takes them nowhere else.
    if (request.tools || type !== "additional_tools")
      return { ...request, tools: [...asArray(request.tools), ...added] };
    return { ...request, input: [{ ...asObject(first), tools: [...asArray(own), ...added] }, ...rest] };
  },
  roomIn,
  held: {
    previousIdKey: "previous_response_id",
    replyId: ({ id }, { store }) => (store === false ? undefined : asString(id)),
  },
  withoutRecall,
  read(reply, { store }) {
    const output = asObjects(reply.output).map((item) =>
      item.type === "function_call" ? { ...item, arguments: wholeArguments(item.arguments) } : item,
    );
    // Reasoning that is neither stored nor encrypted cannot be sent back, and an item with an id would ask for it.
    const lost =
      store === false && output.some(({ type, encrypted_content }) => type === "reasoning" && !encrypted_content);
    const items = lost ? output.filter(({ type }) => type !== "reasoning").map((item) => omit(item, ["id"])) : output;
    return {
      // Reasoning must have an item after it.
      items: items.slice(0, items.findLastIndex(({ type }) => type !== "reasoning") + 1),
      calls: output
        .filter(awaitsClient)
        .map((item) => ({ id: asString(item.call_id), name: asString(calledTool(item)), input: item.arguments })),
      cutShort: reply.status === "incomplete",
    };
  },
  withAnswers: (answers, following) => [...answers.map(toResultItem), ...following],
  // The last round's id is the one that works as `previous_response_id`.
  join: (replies, isOurs) => ({
    ...replies.at(-1),
    output: replies.flatMap(({ output }) => asObjects(output)).filter((item) => !isOurs(calledTool(item))),
    usage: joinUsage(replies, ["input_tokens", "output_tokens"]),
  }),
  splicer,
};
