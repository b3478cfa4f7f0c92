import { expect, test } from "vitest";
import { findMatches, lackedBy } from "./match-query.ts";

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
  ["", "anything", [], []],
])("%j in %j marks %j and lacks %j", (query, text, marked, lacked) => {
  expect(findMatches(text, query).map(([start, end]) => text.slice(start, end))).toEqual(marked);
  expect(lackedBy(text, query)).toEqual(lacked);
});
