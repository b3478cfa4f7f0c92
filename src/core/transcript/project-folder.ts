import { memoByHash } from "./memo.ts";
import { messagesOfTurn, originalsIn, type Transcript } from "./transcript.ts";

const STATEMENT =
  /<cwd>([^<\n]{1,500})<\/cwd>|(?:(?:Primary working|Current working|Working) directory: |Workspace Directories:\*\*\n +- )([^\n]{1,500})/;
/** Agents state the folder in their own opening text, which is never this long. A pasted log can be. */
const MOST_CHARACTERS = 200_000;

const isShort = (text: string) => text.length < MOST_CHARACTERS;

const readStatement = memoByHash((text) => {
  const [, tagged, stated] = STATEMENT.exec(text) ?? [];
  return { folder: (tagged ?? stated)?.trim() };
});

/** The folder that an agent works in, as it tells the model in its system prompt or before the first reply. */
export function findProjectFolder(transcript: Transcript): string | undefined {
  const { preamble, conversation } = transcript;
  const system = { hash: `system ${preamble.hash}`, part: { text: conversation.system.filter(isShort).join("\n") } };
  const opening = originalsIn(messagesOfTurn(transcript, 0)).filter(({ part }) => isShort(part.text));
  return [system, ...opening].map((one) => readStatement(one).folder).find((folder) => folder !== undefined);
}
