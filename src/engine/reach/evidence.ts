import { groupBy, sum } from "../../base/lists.ts";
import { withoutClocks } from "../../core/transcript/clocks.ts";
import { identifySpeaker, saidBy } from "../../core/transcript/speaker.ts";
import { type Original, originalsIn, type TranscriptMessage } from "../../core/transcript/transcript.ts";
import type { Holders, KnownSession } from "../../store/store.ts";
import { keyOfReply, type Path, passesThrough } from "./trail.ts";

// Likeness is no proof that two requests are one person's: greetings, menus and check-ins are the same for everyone.
// Proof is an id that a provider made up, or enough text that only one session has ever held.

const LEAST_CHARACTERS = 200;
const RANDOM_ID = { length: 12, distinct: 8 };
const NEWEST_SAMPLED = 24;

/** Some of a request's texts, with the sessions that hold each. */
export interface Evidence {
  path: Path;
  sample: Original[];
  holders: Holders;
}

const isRandom = (run: string) =>
  run.length >= RANDOM_ID.length && new Set(run).size >= RANDOM_ID.distinct && /\d/.test(run) && /\D/.test(run);

const hasRandomId = ({ originals }: TranscriptMessage) =>
  originals.some(({ part }) => part.kind === "call" && part.id.split(/[^a-z\d]/i).some(isRandom));

/** The texts that could tell this request from others: the newest, and ever fewer of the older. */
export function sampleTexts({ messages }: Path): Original[] {
  const isOfConversation = (one: Original) =>
    one.part.text && one.message.role !== "system" && ["user", "tool"].includes(identifySpeaker(one) ?? "user");
  const byHash = groupBy(originalsIn(messages), ({ hash }) => hash);
  const single = [...byHash.values()].flatMap((same) => (same.length === 1 ? same : [])).filter(isOfConversation);
  const sample = single.slice(-NEWEST_SAMPLED);
  for (let back = NEWEST_SAMPLED + 1; back < single.length; back = Math.ceil(back * 1.3))
    sample.push(...single.slice(-back, 1 - back));
  return [...new Set([...single.slice(0, 2), ...sample])];
}

/** What the host adds to the user's words, such as recalled memories, is the same in their other chats. */
const ownLength = (one: Original) => (saidBy("user", one) || one.part.text).length;
const isEnough = (texts: Original[]) => sum(texts, ownLength) >= LEAST_CHARACTERS;

/**
 * The sampled texts that this session holds and no other, but for those that it went on from and that have stood still
 * since. `withKin` lets its other branches pass too.
 */
function listOwnTexts({ sample, holders }: Evidence, { id, trail }: KnownSession, withKin = false): Original[] {
  return sample.filter(({ hash, part }) => {
    const all = holders.get(hash) ?? [];
    const isAlone = all.every(
      ({ id: other, kin, end = "" }) => other === id || trail?.after?.includes(end) || (withKin && kin === trail?.kin),
    );
    const isStamped =
      part.kind === "text" && part.text.length < LEAST_CHARACTERS && withoutClocks(part.text) !== part.text;
    return isAlone && !isStamped && all.some((holder) => holder.id === id);
  });
}

/** The longest text that is this session's alone. */
export const findOwnText = (evidence: Evidence, session: KnownSession): string | undefined =>
  listOwnTexts(evidence, session).sort((a, b) => b.part.text.length - a.part.text.length)[0]?.hash;

/** The turns whose replies the session saw arrive. A script can put any other into a history. */
function listLiveTurns({ messages }: Path, { trail }: KnownSession): Set<number> {
  const live = new Set(trail?.live);
  return new Set(
    messages.filter((one) => one.role === "assistant" && live.has(keyOfReply(one))).map(({ turn }) => turn),
  );
}

export type Proof = "id" | "text";

/** What shows that the request's first `upTo` messages came from this session's conversation. */
export function findProof(
  evidence: Evidence,
  session: KnownSession,
  { upTo, withKin }: { upTo: number; withKin?: boolean },
): Proof | undefined {
  const turns = listLiveTurns(evidence.path, session);
  const counts = ({ turn, index }: TranscriptMessage) => index < upTo && turns.has(turn);
  if (evidence.path.messages.some((message) => counts(message) && hasRandomId(message))) return "id";
  // The texts of a request that came twice may be two people's.
  if (session.trail?.shared) return undefined;
  return isEnough(listOwnTexts(evidence, session, withKin).filter(({ message }) => counts(message)))
    ? "text"
    : undefined;
}

/** Whether a caller who knows a session's label has also shown a part of its history that nobody could guess. */
export function showsHistory(evidence: Evidence, session: KnownSession): boolean {
  if (findProof(evidence, session, { upTo: Infinity })) return true;
  const own = listOwnTexts(evidence, session);
  const { trail } = session;
  // An app may open every chat with the same long text, so an opening counts only with all that followed it.
  const isWhole = trail && passesThrough(evidence.path, trail) && evidence.path.messages.length > trail.length;
  const counts = (one: Original) => (isWhole || one.message.turn > 0) && (!trail || identifySpeaker(one) === "user");
  return isEnough(own.filter(counts));
}

/** For where the store cannot say who else holds a text: whether the replies are more than stock ones. */
export function hasSubstance(messages: TranscriptMessage[]): boolean {
  const answered = messages.filter(({ turn }) => turn > 0);
  const distinct = new Map(originalsIn(answered).map((one) => [one.hash, one]));
  return answered.some(hasRandomId) || isEnough([...distinct.values()]);
}
