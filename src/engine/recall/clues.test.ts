import { expect, test } from "vitest";
import { literalClues } from "./clues.ts";

test.each(["?", "？", "。"])("the mark %s after a word of a question is not looked for", (mark) => {
  expect(JSON.stringify(literalClues(`deploy 报错${mark}`, new Set()))).not.toContain(mark);
});
