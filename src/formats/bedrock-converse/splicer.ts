import { asNumber, asObject, asString, isObject, type JsonObject, tryParseExact } from "../../base/json.ts";
import type { IsOurs, Splicer } from "../rounds.ts";
import { isServerCall } from "./blocks.ts";

const BLOCK_EVENTS = ["contentBlockStart", "contentBlockDelta", "contentBlockStop"];

export const callsOurs = ({ toolUse }: JsonObject, isOurs: IsOurs): boolean =>
  isObject(toolUse) && !isServerCall(toolUse) && isOurs(toolUse.name);

/** The block that a start and its deltas make up. Only a call, a result and an image have a start. */
function joinBlock(start: JsonObject, deltas: JsonObject[]): JsonObject {
  const all = (kind: string, from = deltas) => from.flatMap((delta) => delta[kind] ?? []);
  const text = (pieces: unknown[]) => pieces.map(asString).join("");
  const bytes = (pieces: unknown[]) =>
    Buffer.concat(pieces.map((piece) => Buffer.from(asString(piece), "base64"))).toString("base64");
  const inner = (kind: string, from = deltas) => all(kind, from).map(asObject);
  if (start.toolUse) {
    const input = tryParseExact(text(all("input", inner("toolUse")))) ?? {};
    return { toolUse: { ...asObject(start.toolUse), input } };
  }
  if (start.toolResult) return { toolResult: { ...asObject(start.toolResult), content: all("toolResult") } };
  if (start.image) {
    const sources = inner("source", inner("image"));
    const source = sources.find(({ s3Location }) => s3Location) ?? { bytes: bytes(all("bytes", sources)) };
    return { image: { ...asObject(start.image), source } };
  }
  const thoughts = inner("reasoningContent");
  const redacted = all("redactedContent", thoughts);
  if (redacted.length) return { reasoningContent: { redactedContent: bytes(redacted) } };
  if (thoughts.length) {
    const signature = text(all("signature", thoughts));
    return {
      reasoningContent: { reasoningText: { text: text(all("text", thoughts)), ...(signature && { signature }) } },
    };
  }
  const [words, citations] = [{ text: text(all("text")) }, all("citation")];
  return citations.length ? { citationsContent: { content: [words], citations } } : words;
}

export function splicer(isOurs: IsOurs): Splicer {
  /** This round's blocks, each with the index that the client knows it by. */
  let blocks = new Map<number, { start: JsonObject; deltas: JsonObject[]; index?: number }>();
  let ending: { messageStop?: JsonObject; metadata?: JsonObject } = {};
  let last = ending;
  let hiding = false;
  let next = 0;

  function open(given: number, start: JsonObject) {
    const hidden = callsOurs(start, isOurs);
    hiding ||= hidden;
    if (!hiding) next = given;
    const block = { start, deltas: [] as JsonObject[], index: hidden ? undefined : next++ };
    blocks.set(given, block);
    return block;
  }

  return {
    feed(event) {
      const name = BLOCK_EVENTS.find((one) => event[one]);
      if (!name) {
        for (const end of ["messageStop", "metadata"] as const) if (event[end]) ending[end] = asObject(event[end]);
        return hiding && (event.messageStart || event.messageStop || event.metadata) ? [] : [event];
      }
      const payload = asObject(event[name]);
      const given = asNumber(payload.contentBlockIndex);
      const { deltas, index } = blocks.get(given) ?? open(given, asObject(payload.start));
      deltas.push(asObject(payload.delta));
      if (index === undefined) return [];
      return [index === given ? event : { [name]: { ...payload, contentBlockIndex: index } }];
    },
    endRound() {
      const content = Array.from(blocks.values(), ({ start, deltas }) => joinBlock(start, deltas));
      [last, ending, blocks] = [ending, {}, new Map()];
      const { messageStop, metadata } = last;
      return messageStop && { output: { message: { role: "assistant", content } }, ...messageStop, ...metadata };
    },
    finish: ({ stopReason, usage }) => [
      { messageStop: { ...last.messageStop, stopReason } },
      { metadata: { ...last.metadata, usage } },
    ],
  };
}
