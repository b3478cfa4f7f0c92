import fc from "fast-check";
import { expect, test } from "vitest";
import { joinPieces, parseInPieces } from "./json-pieces.ts";
import { RecentLists } from "./recent-lists.ts";

function createParser(bytes = 1e6) {
  const [fields, items] = [new RecentLists(bytes), new RecentLists(bytes)];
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

test("a long history parses as JSON.parse has it, wherever the client has changed it", () => {
  const parse = createParser(1e8);
  const messages = Array.from({ length: 200 }, (_, id) => (id % 7 ? { id, text: "x".repeat(4000) } : id));
  const change = fc.record({ length: fc.integer({ min: 1, max: 200 }), place: fc.nat(400), value: fc.jsonValue() });
  fc.assert(
    fc.property(change, fc.constantFrom(",", ", ", ",\n "), ({ length, place, value }, comma) => {
      const items = messages.slice(0, length).map((item, index) => JSON.stringify(index === place ? value : item));
      const text = `{"messages":[${items.join(comma)}]}`;
      expect(JSON.parse(String(joinPieces(parse(text))))).toEqual(JSON.parse(text));
    }),
    { seed: 1, numRuns: 80 },
  );
});

test("a long history that is cut off after a comma is refused, though all before is remembered", () => {
  const parse = createParser(1e8);
  const message = JSON.stringify({ text: "x".repeat(200_000) });
  parse(`{"messages":[${message},${message}]}`);
  for (const rest of ["", "]}"]) expect(() => parse(`{"messages":[${message},${rest}`)).toThrow(SyntaxError);
});
