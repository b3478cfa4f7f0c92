import type { Conventions } from "./conventions.ts";
import { type Noted, remember } from "./notes.ts";
import { saidBy } from "./speaker.ts";
import { messagesOfTurn, type Original, originalsIn, type Transcript } from "./transcript.ts";

/** Agents state the folder in their own opening text, which is never this long. A pasted log can be. */
const MOST_CHARACTERS = 200_000;

const isShort = (text: string) => text.length < MOST_CHARACTERS;

const readStatement = (text: string, { match }: Conventions) => match("folder", text)?.[1]?.trim();

/** What the user pasted, or a command printed, may name any folder. */
const statedIn = remember((original: Original) => {
  const { part, message } = original;
  if (!isShort(part.text)) return undefined;
  return readStatement(message.role === "system" ? part.text : saidBy("context", original), message.conventions);
});

/** The first message keeps the note, as a system prompt has none that would last. */
const statedBefore = remember(
  (_first: Noted, { conversation }: Transcript) =>
    readStatement(conversation.system.filter(isShort).join("\n"), conversation.conventions),
  (_first, { preamble }) => [preamble.hash],
);

/** The folder that an agent works in, as it tells the model in its system prompt or before the first reply. */
export function findProjectFolder(transcript: Transcript): string | undefined {
  const opening = originalsIn(messagesOfTurn(transcript, 0)).map((original) => statedIn(original));
  const system = statedBefore(transcript.messages[0] ?? transcript, transcript);
  return system ?? opening.find((folder) => folder !== undefined);
}
