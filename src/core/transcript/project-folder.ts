import type { Conventions } from "./conventions.ts";
import { type Noted, remember } from "./notes.ts";
import { saidBy } from "./speaker.ts";
import { messagesOfTurn, type Original, originalsIn, type Transcript } from "./transcript.ts";

/** Agents state the folder in their own opening text, which is never this long. A pasted log can be. */
const MOST_CHARACTERS = 200_000;

const isShort = (text: string) => text.length < MOST_CHARACTERS;

/** A rules file that the host quotes can name a folder too, so a text is read for up to this many. */
const MOST_STATEMENTS = 8;

function readStatements(text: string, { match }: Conventions): string[] {
  const folders: string[] = [];
  for (let rest = text; folders.length < MOST_STATEMENTS; ) {
    const [statement, folder = ""] = match("folder", rest) ?? [];
    if (!statement) break;
    folders.push(folder.trim().replace(/(?<=[^:])[/\\]$/, ""));
    rest = rest.replace(statement, "");
  }
  return folders.filter((folder) => /^([/\\]|[A-Za-z]:[/\\])/.test(folder));
}

/** What the user pasted, or a command printed, may name any folder, even in a frame like the host's. */
const statedIn = remember((original: Original) => {
  const { part, message } = original;
  if (!isShort(part.text)) return [];
  if (message.role === "system") return readStatements(part.text, message.conventions);
  return saidBy("user", original) ? [] : readStatements(saidBy("context", original), message.conventions);
});

/** The first message keeps the note, as a system prompt has none that would last. */
const statedBefore = remember(
  (_first: Noted, { conversation }: Transcript) =>
    readStatements(conversation.system.filter(isShort).join("\n"), conversation.conventions),
  (_first, { preamble }) => [preamble.hash],
);

/** The last text in the user's role is what the user sent, whatever it looks like, unless another holds their words. */
function statedInOpening(transcript: Transcript): string[] {
  const opening = originalsIn(messagesOfTurn(transcript, 0));
  const hasSpoken = opening.some((original) => saidBy("user", original));
  const sent = hasSpoken ? undefined : opening.findLast(({ message }) => message.role === "user");
  return opening.flatMap((original) => (original === sent ? [] : statedIn(original)));
}

/**
 * The folder that an agent works in: where it was started, or else what it tells the model in its system prompt or before the
 * first reply. Statements that disagree leave it unknown.
 */
export function findProjectFolder(transcript: Transcript, client?: { folder?: string }): string | undefined {
  if (client?.folder) return client.folder;
  const system = statedBefore(transcript.messages[0] ?? transcript, transcript);
  const [folder, other] = new Set(system.length ? system : statedInOpening(transcript));
  return other === undefined ? folder : undefined;
}
