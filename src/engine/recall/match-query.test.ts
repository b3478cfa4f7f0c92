import { expect, test } from "vitest";
import { findMatches, findPassages, lackedBy } from "./match-query.ts";

test.each([
  ["rotating tokens", "it rotated the token", ["rotated", "token"], []],
  ["refresh", "call rotateRefreshToken now", ["rotateRefreshToken"], []],
  ["连接超时", "错误：数据库连接超时了", ["连接超时"], []],
  ["连接失败", "数据库连接超时", ["连接"], ["连接失败"]],
  ["src/a.ts", "see SRC/a.ts and src/b.ts", ["SRC/a.ts"], []],
  ["src/absent.ts", "see src/b.ts", ["src", "ts"], ["src/absent.ts"]],
  ["why did the build fail?", "the build failed", ["build", "failed"], []],
  ["a(b [*", "x a(b [* y", ["a(b", "[*"], []],
  ["go", "going to go", ["going", "go"], []],
  ["don't push", "Don’t push", ["Don’t", "push"], []],
  ["it’s", "it's", ["it's"], []],
  ['"release branch"', "the release branch", ["release", "branch"], []],
  ["“release” 'branch'", "the release branch", ["release", "branch"], []],
  ['"name":', 'a "name": b', ['"name":'], []],
  ["retry 5", "retry 15", ["retry"], ["5"]],
  ["", "anything", [], []],
])("%j in %j marks %j and lacks %j", (query, text, marked, lacked) => {
  expect(findMatches(text, query).map(([start, end]) => text.slice(start, end))).toEqual(marked);
  expect(lackedBy(text, query)).toEqual(lacked);
});

test("a coloured line holds a query as it reads, and its passage is placed in the text as it is stored", () => {
  const text = "error: none\n\x1b[1;31merror\x1b[0m: \x1b[1mTS\x1b[0m2304 here";
  expect(lackedBy(text, "error: TS2304")).toEqual([]);
  const [passage] = findPassages(text, "error: TS2304");
  expect(passage.map(({ start, end }) => text.slice(start, end))).toEqual(["error", "TS\x1b[0m2304"]);
});
