import { lastOfEach } from "../../base/lists.ts";
import { remember } from "../transcript/notes.ts";
import type { Transcript, TranscriptMessage } from "../transcript/transcript.ts";

/** The messages before the tail that no summary can stand for: system messages, tool state and open calls. */
export const survivorsBefore = remember(findSurvivors, (_, tailTurn) => [tailTurn]);

function findSurvivors({ messages, calls, turnStarts }: Transcript, tailTurn: number): TranscriptMessage[] {
  const turns = new Set(messages.filter(({ source }) => source.toolState).map(({ turn }) => turn));
  const stays = (turn: number) => turn >= tailTurn || turns.has(turn);
  const spread: number[][] = [];
  for (const { message, results } of calls) {
    const last = results.at(-1)?.part;
    if (!last || (last.kind === "result" && last.running)) turns.add(message.turn);
    if (results.some((result) => result.message.turn !== message.turn))
      spread.push([message.turn, ...results.map((result) => result.message.turn)]);
  }
  // A call and all its results stay or go together, though they stand in different turns.
  for (let known = -1; known < turns.size; ) {
    known = turns.size;
    for (const linked of spread) if (linked.some(stays)) for (const turn of linked) turns.add(turn);
  }

  const before = messages.slice(0, turnStarts[tailTurn]);
  const standing = before.filter(({ role, source }) => role === "system" && !source.lapses);
  // Agents repeat the same reminder many times, and the last copy says it all.
  const system = new Set(lastOfEach(standing, ({ originals }) => originals.map(({ hash }) => hash).join()));
  return before.filter((message) => (message.role === "system" ? system.has(message) : turns.has(message.turn)));
}
