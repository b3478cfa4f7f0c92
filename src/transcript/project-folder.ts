import { messagesOfTurn, originalsIn, type Transcript } from "./transcript.ts";

const STATEMENT = /<cwd>([^<\n]{1,500})<\/cwd>|(?:Primary working|Current working|Working) directory: ([^\n]{1,500})/;
/** Agents state the folder in their own opening text, which is never this long. A pasted log can be. */
const MOST_CHARACTERS = 200_000;

/** The folder that an agent works in, as it tells the model in its system prompt or before the first reply. */
export function findProjectFolder(transcript: Transcript): string | undefined {
  const opening = originalsIn(messagesOfTurn(transcript, 0)).map(({ part }) => part.text);
  for (const text of [...transcript.conversation.system, ...opening]) {
    const match = text.length < MOST_CHARACTERS && STATEMENT.exec(text);
    if (match) return (match[1] ?? match[2])?.trim();
  }
  return undefined;
}
