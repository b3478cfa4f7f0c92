import { frame } from "../transcript/quote.ts";
import { speakerOf } from "../transcript/speaker.ts";
import { charactersFor, estimateTokens } from "../transcript/tokens.ts";
import { type Original, originalsOf } from "../transcript/transcript.ts";
import { plural } from "../util/text.ts";
import { type Claim, grant } from "./claims.ts";
import { excerpt, recencyOf, type Source } from "./source.ts";

/** Up to this length a message was typed, and is kept whole or not at all. A longer one is a paste. */
const TYPED_CHARACTERS = 2000;
const PASTE_LENGTHS = [600, 2000, 6000, 20_000];
const LATEST_SHARE = 0.7;
const STANDING_ORDER = /\b(?:never|always|don['’]t|do not|must|only|avoid|remember|from now on)\b|不要|必须|必須|禁止/i;

/** Part 1: the user's messages, verbatim and in order. */
export function userWords(source: Source, budget: number): string[] {
  const spoken = originalsOf(source.transcript.messages).filter((original) => speakerOf(original) === "user");
  const newest = spoken.at(-1)?.message;
  const said = spoken.filter(({ message }) => message.index < source.messages.length);
  const wording = (original: Original, length: number) =>
    frame("user_message", excerpt(source, original, original.part.text.toWellFormed(), length), {
      n: original.message.number,
    });

  // The request that the agent is working on comes before everything, the focus included.
  const latest = said.filter(({ message }) => message === newest);
  const live = latest.map((original) =>
    wording(original, charactersFor(original.part.text, (budget * LATEST_SHARE) / latest.length)),
  );
  const claims = said.slice(0, said.length - latest.length).map((original): Claim => {
    const { text } = original.part;
    const typed = text.length <= TYPED_CHARACTERS;
    const opening = original.message.turn === 0;
    return {
      texts: (typed ? [TYPED_CHARACTERS] : PASTE_LENGTHS).map((length) => wording(original, length)),
      rank:
        (opening ? 4 : 0) +
        (typed ? 1 : 0) +
        (typed && STANDING_ORDER.test(text) ? 1 : 0) +
        recencyOf(original.message, source),
      relevance: source.relevance(text),
    };
  });
  const { lines, refused } = grant(claims, budget - estimateTokens(live.join("\n")));
  const remedy = source.tools ? `; ${source.tools.search} finds them` : "";
  if (refused) lines.push(`(${plural(refused, "more message")} did not fit here${remedy}.)`);
  return live.length ? [...lines, "The user's latest request, which the turns below are working on:", ...live] : lines;
}
