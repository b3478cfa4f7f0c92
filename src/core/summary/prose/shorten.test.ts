import { expect, test } from "vitest";
import { shorten } from "./shorten.ts";

test.each(["1 line", "12 lines", "1,200 lines"])("a note of %s of code goes before any sentence does", (size) => {
  const sentences = ["The build fails.", "- The cause is a stale lock file.", "That is mended."];
  const [first, ...rest] = sentences;
  const text = [first, `[${size} of code]`, ...rest].join("\n");
  const short = shorten(text, sentences.join("\n").length + 8);
  expect(short).toContain("stale lock file");
  expect(short).not.toContain("of code");
});
