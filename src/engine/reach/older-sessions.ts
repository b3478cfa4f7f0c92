import { isUnavailable } from "../../base/errors.ts";
import { stringifyExact } from "../../base/exact-json.ts";
import { isObject } from "../../base/json.ts";
import { hashText } from "../../core/transcript/hash.ts";
import { shorten } from "../../core/transcript/sketch.ts";
import { originalsIn, type Transcript } from "../../core/transcript/transcript.ts";
import type { HiddenRounds } from "../../store/rows.ts";
import type { KnownSession, Store, StoredState } from "../../store/store.ts";
import { hasSubstance } from "./evidence.ts";

// Formats 1 and 2 joined chats that only looked alike, and copied hidden rounds between them. Their sessions have no
// trail, and each is checked before a model is shown anything of it. People can still read all of it.

/** The originals that a round's searches and recalls showed. A longer handle is a span's. */
const listCited = (rounds: HiddenRounds) =>
  Array.from(stringifyExact(rounds).matchAll(/r_([0-9a-f]{12})\b/g), ([, hash = ""]) => hash);

const listSent = ({ messages, conversation }: Transcript) => [
  ...originalsIn(messages).map(({ hash }) => hash),
  ...conversation.system.map(hashText),
];

function listTexts(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return Array.isArray(value) || isObject(value) ? Object.values(value).flatMap(listTexts) : [];
}

/** Takes from a labelled session's models each round that shows text which the session never held. */
export async function withdrawForeignRounds(store: Store, sessionId: string): Promise<void> {
  try {
    const all = await store.readRounds(sessionId);
    if (!all.length) return;
    const held = new Set((await store.listHeld(sessionId)).map(({ hash }) => shorten(hash)));
    const foreign = all.filter((rounds) => listCited(rounds).some((hash) => !held.has(hash)));
    const hashes = foreign.flatMap(listTexts).map(hashText);
    if (foreign.length) await store.withdrawRounds(sessionId, foreign, hashes);
  } catch (error) {
    if (!isUnavailable(error)) throw error;
  }
}

/** Those rounds of older unlabelled sessions that show only what this request has itself sent. */
export function keepOwnRounds(older: HiddenRounds[], transcript: Transcript): HiddenRounds[] {
  const { messages } = transcript;
  if (!older.length) return [];
  const sent = new Set(listSent(transcript).map(shorten));
  return older.filter((rounds) => {
    const reply = messages.findIndex(({ node }) => node === rounds.parent) + 1;
    return hasSubstance(messages.slice(0, reply + 1)) && listCited(rounds).every((hash) => sent.has(hash));
  });
}

/** The older unlabelled session that this request continues, if that holds nothing of anyone else's. */
export async function findOlderSession(
  store: Store,
  { transcript, node }: { transcript: Transcript; node: string },
): Promise<KnownSession | undefined> {
  const sent = new Set(listSent(transcript));
  for (const session of await store.findOlderSessions(node)) {
    if (!transcript.messages.some((message) => message.node === session.head)) continue;
    const others = (await store.listHeld(session.id)).filter(({ hash }) => !sent.has(hash));
    const pins = session.controls?.pins ?? [];
    // An earlier system prompt is closed to the model in any case, but a pin may have been made under it.
    const isAlone = others.every(({ kind }) => kind === "system" && !pins.length);
    if (isAlone && pins.every(({ hashes }) => hashes.every((hash) => sent.has(hash)))) return session;
  }
  return undefined;
}

/** Whether a request shows the history of a session that has no credential to compare: an older one, or an import. */
export function continuesUnclaimed({ session, ancestor, held }: StoredState, { messages }: Transcript): boolean {
  if (!session || session.credential) return false;
  const isRetry = ancestor?.index === messages.length - 1 && held === messages.length && hasSubstance(messages);
  const headAt = messages.findIndex(({ node }) => node === session.head);
  return isRetry || (headAt >= 0 && (!session.trail || hasSubstance(messages.slice(0, headAt + 1))));
}
