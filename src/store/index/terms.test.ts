import fc from "fast-check";
import { expect, test } from "vitest";
import { shapeOfText } from "./passages.ts";
import { createTermReader } from "./terms.ts";

const PIECES = ["run", "Running", "refreshToken", "a_b", "x".repeat(79), "42", " ", "-", "\n", "\\n"];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 30 }).map((pieces) => pieces.join(""));

test("a text has the same terms, each once, whether or not it is all ASCII and whatever was read before", () => {
  const termsIn = createTermReader();
  fc.assert(
    fc.property(texts, (text) => {
      expect(termsIn(text)).toEqual([...new Set(createTermReader()(`${text} —`))]);
    }),
  );
});

test("a terminal's codes are no part of a word, as they are or in JSON", () => {
  const coloured = "\u001b[1;31merror\u001b[0m in \u001b[01m\u001b[Kpay\u001b[m\u001b[Kment";
  for (const text of [coloured, JSON.stringify(coloured)])
    expect(createTermReader()(text)).toEqual(["error", "in", "payment"]);
});

test("texts have one shape only if they differ in no word without a digit", () => {
  expect(shapeOfText("took 12ms at a_7f, id x9")).toBe(shapeOfText("took 3 at b2, id 0"));
  expect(shapeOfText("took 12ms")).not.toBe(shapeOfText("took ms"));
});
