import { withoutClocks } from "./clocks.ts";
import { hashText } from "./hash.ts";
import { messagesOfTurn, type Original, originalsIn, type Transcript } from "./transcript.ts";

const TURNS_IN_A_KEY = 3;

/**
 * A node depends on all that comes before it, so a client that rewrites old messages changes every later node. This key
 * depends only on what was said in the last few turns up to this one's reply. Results are left out, as clients blank them.
 */
export function makeTurnKey(transcript: Transcript, turn: number): string {
  const said: Original[] = [];
  for (let one = Math.max(1, turn - TURNS_IN_A_KEY + 1); one <= turn; one++) {
    const isSaid = ({ part, message }: Original) =>
      message.role === "assistant"
        ? part.kind !== "argument"
        : one < turn && message.role === "user" && part.kind === "text";
    said.push(...originalsIn(messagesOfTurn(transcript, one)).filter(isSaid));
  }
  // Different conversations can begin with the same replies, so there the opening counts too, less any clock in it.
  const opening = turn < TURNS_IN_A_KEY ? originalsIn(messagesOfTurn(transcript, 0)) : [];
  const identities = [
    ...opening.map(({ part, hash }) => (part.kind === "text" ? withoutClocks(part.text) : hash)),
    ...said.map(({ part, hash }) => (part.kind === "call" ? `${part.id} ${hash}` : hash)),
  ];
  return hashText(identities.join("\n"));
}
