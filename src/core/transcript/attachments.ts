import { resumingList } from "../../base/resuming-fold.ts";
import { remember } from "./notes.ts";
import { identifySpeaker, saidBy } from "./speaker.ts";
import type { Original, Transcript, TranscriptMessage } from "./transcript.ts";

/** Media that the user put into a message, as opposed to what a tool returned. */
export interface Attachment {
  original: Original;
  /** How many requests the user has made since. It is 0 while its own is open. */
  requestsSince: number;
}

/** What leantail has the model say between a result and its image, where the provider needs a reply there. */
export const BEFORE_AN_IMAGE = "I will look at the image.";

const CAPTION_LENGTH = 200;
/** How clients announce a tool's media, as in "Image returned by the screenshot tool:". */
const CAPTION = /\b(from|by) (the )?(\S+ )?tool\b|(^\W*|\b(of|for) (the )?)tool[ _](result|output|call|response)/i;
/** After a reply, the user is far likelier to be speaking, so only this wording counts there. */
const SURE_CAPTION = /^attached \S+ from tool results?:$/i;

const isOwnMedia = ({ part }: Original) => part.kind === "media" && part.item === undefined;
const holdsResult = (message?: TranscriptMessage) =>
  message?.originals.some((one) => one.part.kind === "result" || identifySpeaker(one) === "tool");
const isCaption = (text: string) => text.length <= CAPTION_LENGTH && CAPTION.test(text);

const wordsOf = ({ originals }: TranscriptMessage) =>
  originals.map((original) => saidBy("user", original)).filter(Boolean);

/** Whether this message stands among the results of its turn, while the agent is at work. */
function followsResult(messages: TranscriptMessage[], { index }: TranscriptMessage): boolean {
  for (let at = index; at >= 0 && messages[at]?.role !== "assistant"; at--) if (holdsResult(messages[at])) return true;
  return false;
}

/** Where a result can hold only text, clients send its media after it, in the user's role. */
function carriesToolMedia(messages: TranscriptMessage[], message: TranscriptMessage): boolean {
  const words = wordsOf(message);
  if (followsResult(messages, message)) return words.every(isCaption);
  // Some providers need a reply between a result and the next user message.
  const isBridged = words.length
    ? words.every((text) => SURE_CAPTION.test(text))
    : messages[message.index - 1]?.originals[0]?.part.text === BEFORE_AN_IMAGE;
  return isBridged && messages[message.index - 2]?.role === "tool";
}

const listWithMedia = resumingList((messages: TranscriptMessage[]) =>
  messages.filter(({ role, originals }) => role === "user" && originals.some(isOwnMedia)),
);

function findAttachments({ messages }: Transcript): Attachment[] {
  const [oldest] = listWithMedia(messages);
  if (!oldest) return [];
  const found: Attachment[] = [];
  // Media with words in mid-work may be a tool's under an unknown caption. It ages its like, and closes no other request.
  const turns = { sure: new Set<number>(), all: new Set<number>() };
  for (const message of messages.slice(oldest.index).reverse()) {
    if (message.role !== "user") continue;
    const media = message.originals.filter(isOwnMedia);
    if (media.length ? carriesToolMedia(messages, message) : !wordsOf(message).length) continue;
    const isSure = !media.length || !followsResult(messages, message);
    turns.all.add(message.turn);
    if (isSure) turns.sure.add(message.turn);
    const requestsSince = (isSure ? turns.sure : turns.all).size - 1;
    for (const original of media.reverse()) found.push({ original, requestsSince });
  }
  return found.reverse();
}

/** What the user attached, oldest first. */
export const attachmentsIn = remember(findAttachments);
