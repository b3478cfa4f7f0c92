import { sum } from "../../base/lists.ts";

/**
 * What a message is for. An `inquiry` asks for something that may be known already. A `request` has a question too, but
 * asks for new work. A `remark` has none.
 */
export type Purpose = "inquiry" | "request" | "remark";

/** People who type quickly begin a sentence with no capital. */
const SENTENCE_END = /(?<=[.!?]) +|(?<=[。！？])|\n/;
const QUESTION_MARK = /(?<![?\s])\?+["'”)]?(?:\s|$)|[？؟¿]|[\p{L}] \?$/mu;
// The wordings are English and Chinese. In another language, the marks and the length of a message decide.
const QUESTION_OPENING =
  /^(?:(?:what|which|who|where|when|why|how)(?: \w+){0,2} (?:did|was|were)|(?:please )?(?:remind|tell) me (?:what|which|who|where|when|why|how|of|about)|summari[sz]e (?:what|how|our)|recap)\b[^.!:]*\.?$/i;
const PROPOSAL =
  /(?:^|[,:;] |\b(?:so|ok|okay|and|but|now|then|also) )(?:(?:can|can't|could|couldn't|will|shall|should) (?:you|we)|would it|how about|what if)\b|能不能|可不可以|[幫帮]我/i;
const FOR_ADVICE =
  /\b(?:how can I|I (?:can|could)|(?:best|good) (?:way|idea)|wondering if|(?<=^|, )should I|some good|do you think|(?:any|some) (?:\w+ ){0,2}(?:tips|advice|ideas|ways|strategies))\b/i;
/** It asks for a nod, or about what has only just happened. */
const OF_THE_MOMENT = /\b(?:right|I guess|ok|okay|correct|still there) ?\?|\bI just\b|[對对]吧/i;
const LOOKS_BACK =
  /\b(?:remind|remember|recall|recap|summar\w+|tell me|earlier|previous(?:ly)?|last time|so far|(?:I|you|we)(?:'ve)? (?:said|told|mentioned|discussed|talked|agreed|decided|brought up))\b|之前|[記记]得|上次/i;
const ABOUT_ASKING =
  /\b(?:remind me|(?:you|I) (?:remember|recall)|(?:I|you|we) (?:mention(?:ed)?|discuss(?:ed)?|talk(?:ed)?)|(?:our|the) (?:previous|earlier|last) (?:conversation|chat|discussion))\b/gi;
/** A message that has more bytes than this beside its questions sets out a matter of its own. */
const MOST_BESIDE_QUESTIONS = 100;

export const isQuestion = (sentence: string): boolean =>
  QUESTION_MARK.test(sentence) || QUESTION_OPENING.test(sentence.trim());

/** Without the words that only point to the conversation. They would count as a subject that never came up. */
export const subjectOf = (text: string): string => text.replace(ABOUT_ASKING, " ");

export function readPurpose(text: string): Purpose {
  const sentences = text.replaceAll("’", "'").split(SENTENCE_END);
  const questions = sentences.filter(isQuestion);
  if (!questions.length) return "remark";
  if (questions.some((one) => LOOKS_BACK.test(one))) return "inquiry";
  const beside = sum(sentences, (one) => (isQuestion(one) || LOOKS_BACK.test(one) ? 0 : Buffer.byteLength(one)));
  const isForward = (one: string) => [PROPOSAL, FOR_ADVICE, OF_THE_MOMENT].some((wording) => wording.test(one.trim()));
  return beside > MOST_BESIDE_QUESTIONS || questions.some(isForward) ? "request" : "inquiry";
}
