import { expect, test } from "vitest";
import { countCopiedCalls } from "./forks.ts";

const log = (ids, origin = {}, start = 0) => ({ origin, calls: [...ids].map((id, at) => ({ id, at: start + at })) });
const FORK = { mayBeFork: true };

test.each([
  ["a fork, listed before its parent", [log("abx", FORK, 9), log("abc")], [2, 0]],
  ["a fork without its parent", [log("abx", FORK)], [0]],
  ["two forks of a parent that is gone", [log("aby", FORK, 9), log("abx", FORK, 5)], [2, 0]],
  ["a fork of a fork", [log("ab"), log("abx", FORK, 5), log("abxy", FORK, 9)], [0, 2, 3]],
  ["sessions that are only alike", [log("abc"), log("ab"), log("x", FORK)], [0, 0, 0]],
  ["a call that is alike after one of its own", [log("abc"), log("axc", FORK)], [0, 1]],
  [
    "logs of which either may be the fork",
    [log("abcd", { ...FORK, id: "2" }), log("abx", { ...FORK, id: "1" })],
    [2, 0],
  ],
  ["a sub-agent under its parent's id", [log("ab", { ...FORK, id: "1" }), log("ab", { ...FORK, id: "1" })], [0, 0]],
  [
    "a side question that repeats its parent's calls, and ends first",
    [log("abx", { ...FORK, id: "1", isSubAgent: true }), log("abcd", { ...FORK, id: "1" })],
    [2, 0],
  ],
  [
    "two side questions whose parent is gone",
    ["abx", "abcy"].map((ids) => log(ids, { ...FORK, id: "1", isSubAgent: true })),
    [0, 2],
  ],
])("each call is counted once, for %s", (_, logs, copied) => {
  expect(countCopiedCalls(logs)).toEqual(copied);
});
