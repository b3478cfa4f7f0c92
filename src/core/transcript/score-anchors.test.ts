import { expect, test } from "vitest";
import { markUnchanging } from "../../base/once-per-value.ts";
import { readRequest } from "../../formats/index.ts";
import { buildTranscript } from "./build-transcript.ts";
import { scoreAnchors } from "./score-anchors.ts";

const TEXTS = ["see firstName", "firstName and otherName", "src/cart.ts", "otherName otherName lastName", "firstName"];
const messages = TEXTS.map((content, index) => ({ role: index % 2 ? "assistant" : "user", content }));
messages.forEach(markUnchanging);
const build = () => buildTranscript(readRequest("anthropic", { messages }));

function scoreFirst(transcript, count) {
  const scores = scoreAnchors({ ...transcript, messages: transcript.messages.slice(0, count) });
  return Array.from(scores.anchors(), (one) => [one, scores.score(one), scores.findOrigin(one).message.index]);
}

test("a history that grows and is cut back scores as if it were met for the first time", () => {
  const shared = build();
  for (const count of [2, 5, 1, 4, 3, 5]) expect(scoreFirst(shared, count)).toEqual(scoreFirst(build(), count));
  expect(scoreFirst(shared, 5).map(([anchor, , origin]) => `${anchor} ${origin}`)).toEqual([
    "firstName 4",
    "otherName 3",
    "src/cart.ts 2",
    "lastName 3",
  ]);
});
