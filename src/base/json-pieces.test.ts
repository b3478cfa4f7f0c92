import fc from "fast-check";
import { expect, test } from "vitest";
import { joinPieces, parseInPieces } from "./json-pieces.ts";
import { RecentLists } from "./recent-lists.ts";

function createParser() {
  const [fields, items] = [new RecentLists(1e6), new RecentLists(1e6)];
  return (text) =>
    parseInPieces({ body: Buffer.from(text), listKey: "messages", fields: fields.follow(""), items: items.follow("") });
}

test("any body parses as JSON.parse has it, whatever came before it", () => {
  const parse = createParser();
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(1, 12, "a", 'a"', "\\", [], {}));
  const body = fc.record({ model: value, messages: fc.array(value), more: value });
  fc.assert(
    fc.property(body, fc.constantFrom(0, 2, "\t"), (request, indent) => {
      const text = JSON.stringify(request, null, indent);
      expect(JSON.parse(String(joinPieces(parse(text))))).toEqual(JSON.parse(text));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("a number that begins like a remembered one is read whole", () => {
  const parse = createParser();
  parse('{"max_tokens":1,"messages":[1]}');
  expect(parse('{"max_tokens":1000,"messages":[1.5]}')).toEqual({ max_tokens: 1000, messages: [1.5] });
});

test.each(['{"messages":[{"a":1},]}', '{"messages":[{"a":1}]} x', '{"messages":[{"a":1}', '{"messages":[{"a":1}{}]}'])(
  "%s is refused, though its message is remembered",
  (text) => {
    const parse = createParser();
    parse('{"messages":[{"a":1}]}');
    expect(() => parse(text)).toThrow(SyntaxError);
  },
);

test("a message that goes into a view unchanged keeps the client's bytes", () => {
  const message = '{ "id" : 12345678901234567890, "text": "\\u00e9" }';
  const request = createParser()(`{"messages":[{"old":true},${message}]}`);
  const view = { messages: [{ summary: true }, request.messages[1]] };
  expect(String(joinPieces(view))).toBe(`{"messages":[{"summary":true},${message}]}`);
});
