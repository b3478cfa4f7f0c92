import { lastOfEach } from "../../base/lists.ts";
import { resumingList } from "../../base/resuming-fold.ts";
import { remember } from "../transcript/notes.ts";
import { messagesOfTurn, type ToolCall, type Transcript, type TranscriptMessage } from "../transcript/transcript.ts";

/** The messages before the tail that no summary can stand for: system messages, tool state and open calls. */
export const survivorsBefore = remember(findSurvivors, (_, tailTurn) => [tailTurn]);

const isOpen = ({ results }: ToolCall) => {
  const last = results.at(-1)?.part;
  return !last || (last.kind === "result" && last.running);
};
const isSpread = ({ message, results }: ToolCall) => results.some((result) => result.message.turn !== message.turn);

const listLoose = resumingList((calls: ToolCall[]) => calls.filter((call) => isOpen(call) || isSpread(call)));
const listStanding = resumingList((messages: TranscriptMessage[]) =>
  messages.filter(({ role, source }) => role === "system" || source.toolState),
);

function findSurvivors(transcript: Transcript, tailTurn: number): TranscriptMessage[] {
  const [standing, loose] = [listStanding(transcript.messages), listLoose(transcript.calls)];
  const held = [
    ...standing.filter(({ source }) => source.toolState),
    ...loose.filter(isOpen).map(({ message }) => message),
  ];
  const turns = new Set(held.map(({ turn }) => turn));
  const stays = (turn: number) => turn >= tailTurn || turns.has(turn);
  const spread = loose.filter(isSpread).map((call) => [call, ...call.results].map(({ message }) => message.turn));
  // A call and all its results stay or go together, though they stand in different turns.
  for (let known = -1; known < turns.size; ) {
    known = turns.size;
    for (const linked of spread) if (linked.some(stays)) for (const turn of linked) turns.add(turn);
  }

  const lasting = standing.filter(({ role, source, turn }) => role === "system" && !source.lapses && turn < tailTurn);
  // Agents repeat the same reminder many times, and the last copy says it all.
  const system = lastOfEach(lasting, ({ originals }) => originals.map(({ hash }) => hash).join());
  const others = [...turns].flatMap((turn) => (turn < tailTurn ? messagesOfTurn(transcript, turn) : []));
  return [...system, ...others.filter(({ role }) => role !== "system")].sort((a, b) => a.index - b.index);
}
