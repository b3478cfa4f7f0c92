import { expect, test } from "vitest";
import { pickOverShare } from "./shares.ts";

/** Each word is a session of 10 bytes, oldest first. Its letter is its tenant, and a capital means that it is in use. */
function picked(words, room) {
  const sessions = words.split(" ").map((id) => ({ id, tenant: id[0].toLowerCase(), bytes: 10 }));
  return pickOverShare({ sessions, room, isIdle: ({ id, tenant }) => id[0] === tenant })
    .map(({ id }) => id)
    .join(" ");
}

test.each([
  ["a single tenant loses its oldest", "a1 a2 a3 a4", 25, "a1 a2"],
  ["a tenant may use the room that others leave", "a1 b1 b2 b3 b4 b5", 50, "b1"],
  ["two large tenants come down to the same size", "a1 a2 a3 a4 b1 b2 b3 c1", 50, "a1 a2 b1"],
  ["a small tenant does not pay for a large one in use", "a1 a2 B1 B2 B3 B4 B5 B6", 40, ""],
  ["a tenant beside a large one in use keeps its share", "a1 a2 a3 B1 B2 B3 B4 B5", 40, "a1"],
  ["no more goes than must", "a1 a2 b1 b2", 30, "a1"],
])("%s", (_, sessions, room, expected) => expect(picked(sessions, room)).toBe(expected));
