import { describe, expect, test } from "vitest";
import { geminiRounds } from "../../src/formats/gemini/rounds.ts";
import { responsesRounds } from "../../src/formats/openai-responses/rounds.ts";

const isOurs = (name) => name === "session_search";

test.each([
  ["its call id", (id) => [{ call_id: id }, { call_id: id }]],
  ["its own id", (id) => Array(2).fill({ id, call_id: `call_${id}` })],
  ["a call id, and gains its own id at the end", (id) => [{ call_id: id }, { id: `fc_${id}`, call_id: id }]],
])("in a Responses stream with no output_index, a hidden call stays hidden where an item has %s", (_, idsOf) => {
  const eventsOf = (name) => {
    const [added, done] = idsOf(name).map((ids) => ({ type: "function_call", name, ...ids }));
    return [
      { type: "response.output_item.added", item: added },
      { type: "response.function_call_arguments.delta", item_id: name, delta: "{}" },
      { type: "response.output_item.done", item: done },
    ];
  };
  const splicer = responsesRounds.splicer(isOurs);
  const shown = [...eventsOf("session_search"), ...eventsOf("bash")].flatMap(splicer.feed);
  expect(shown).toMatchObject(eventsOf("bash").map((event) => ({ ...event, output_index: 0 })));
});

test.each([
  [{ responseFormat: [{ text: { mimeType: "APPLICATION_JSON" } }] }, "fixed"],
  [{ response_format: { text: { mime_type: "application/json" } } }, "fixed"],
  [{ responseFormat: { text: { schema: { type: "object" } } } }, "fixed"],
  [{ responseFormat: [{ text: { mimeType: "TEXT_PLAIN" } }] }, "free"],
  [{ responseFormat: [{ image: { aspectRatio: "1:1" } }] }, "free"],
])("under Gemini's %j, the room for recall is %s", (generationConfig, room) => {
  expect(geminiRounds.roomIn({ contents: [], generationConfig })).toBe(room);
});

describe("Gemini's sources point at the words that they back, after a recall", () => {
  const [before, after] = ["Das Café öffnet früh.", "It shuts at six."];
  const round = (text, more) => {
    const range = { endIndex: Buffer.byteLength(text) };
    const candidate = {
      content: { role: "model", parts: [{ text }, ...more] },
      finishReason: "STOP",
      groundingMetadata: {
        groundingChunks: [{ web: { title: text } }],
        groundingSupports: [{ segment: range, groundingChunkIndices: [0] }],
      },
      citationMetadata: { citations: [range] },
    };
    return { candidates: [candidate] };
  };
  const rounds = [round(before, [{ functionCall: { name: "session_search", args: {} } }]), round(after, [])];
  const slice = (text, { startIndex, endIndex }) => String(Buffer.from(text).subarray(startIndex, endIndex));

  function check(texts, { groundingMetadata: { groundingSupports, groundingChunks }, citationMetadata }) {
    const backed = groundingSupports.map(({ segment, groundingChunkIndices: [chunk] }) => [
      slice(texts[segment.partIndex ?? 0], segment),
      groundingChunks[chunk].web.title,
    ]);
    expect(backed).toEqual([before, after].map((text) => [text, text]));
    expect(citationMetadata.citations.map((range) => slice(texts.join(""), range))).toEqual([before, after]);
  }

  test("in a whole reply", () => {
    const [candidate] = geminiRounds.join(rounds, isOurs).candidates;
    check(
      candidate.content.parts.map(({ text }) => text),
      candidate,
    );
  });

  test("in a stream", () => {
    const splicer = geminiRounds.splicer(isOurs);
    const events = [];
    const replies = rounds.map((event) => {
      events.push(...splicer.feed(event));
      return splicer.endRound();
    });
    events.push(...splicer.finish(geminiRounds.join(replies, isOurs)));
    const candidates = events.map((event) => event.candidates[0]);
    const said = candidates.flatMap(({ content }) => content.parts.map(({ text }) => text));
    expect(candidates.filter(({ groundingMetadata }) => groundingMetadata)).toHaveLength(1);
    check([said.join("")], candidates.at(-1));
  });
});
