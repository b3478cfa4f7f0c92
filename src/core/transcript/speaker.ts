import { oneLine } from "../../base/text.ts";
import { wasCommand } from "./commands.ts";
import { remember } from "./notes.ts";
import { defuse, type FrameTag, frame, quote } from "./quote.ts";
import { splitHandBack, splitMessage } from "./split-message.ts";
import { type Speaker, type SplitText, type Stretch, splitText, textBy } from "./split-text.ts";
import { lastLasting, type Original, originalsIn, type Transcript, type TranscriptMessage } from "./transcript.ts";

const NOTHING: SplitText = { stretches: [] };
/** A text of several speakers counts as that of the first of these. */
const BY_WEIGHT: Speaker[] = ["user", "context", "tool", "agent", "unsure", "notice", "aside"];

/** The stretches of an original that came in the user's role, or that holds the user's or another agent's words. */
export const stretchesIn = (original: Original): Stretch[] => split(original).stretches;

/** What one speaker said in an original. */
export function saidBy(speaker: Speaker, original: Original): string {
  const text = textBy(speaker, stretchesIn(original));
  return speaker === "user" && original.message.conventions.quotesUser ? quote(text) : text;
}

/** Who speaks in an original. Undefined for the assistant's own parts, and for a result that is only a tool's. */
export function identifySpeaker(original: Original): Speaker | undefined {
  const stretches = stretchesIn(original);
  if (stretches.length < 2) return stretches[0]?.speaker;
  return BY_WEIGHT.find((speaker) => stretches.some((one) => one.speaker === speaker));
}

function split(original: Original): SplitText {
  const { part, message, call } = original;
  if (part.kind === "text" && message.role === "user")
    return splitParts(message)[message.originals.indexOf(original)] ?? NOTHING;
  if (part.kind === "other" && message.role !== "assistant") return splitItem(original);
  return part.kind === "result" && call?.kind === "handBack" ? splitResult(original) : NOTHING;
}

const splitParts = remember(
  (message: TranscriptMessage) =>
    splitMessage(message.source, message.reply, message.conventions).map(({ stretches, envelope }) => {
      const isCommand = wasCommand(textBy("user", stretches), message);
      const asNotice = (one: Stretch): Stretch => (one.speaker === "user" ? { ...one, speaker: "notice" } : one);
      return { stretches: isCommand ? stretches.map(asNotice) : stretches, envelope };
    }),
  ({ node, next, originals }) => [node, originals.length, next?.role, next?.parts[0]?.text],
);

const splitItem = remember(({ part, message }: Original): SplitText => {
  const said = message.conventions.readAgentItem(part.text);
  return said ? { stretches: [{ speaker: "agent", ...said }] } : NOTHING;
});

const splitResult = remember(
  ({ part, call, message }: Original): SplitText => ({
    stretches: splitHandBack(part.text, call?.part.tool, message.conventions) ?? [],
  }),
  ({ call }) => [call?.part.tool],
);

/** Other agents' reports that the host appended to a tool's result, in reminders. A file can imitate them. */
export const reportsInResult = remember(({ part: { text }, message }: Original): Stretch[] => {
  const start = /<\/system[-_]reminder>\s*$/.test(text.slice(-100)) ? text.search(/<system[-_]reminder>/) : -1;
  const appended = start < 0 ? [] : splitText(text.slice(start), message.conventions).stretches;
  return appended.filter(({ speaker }) => speaker === "agent");
});

/** Which of a chat's people sent a text, where the format or the host says. */
export function senderOf(original: Original): string | undefined {
  const { name, sender } = split(original).envelope ?? {};
  return original.message.source.sender ?? (name && name !== sender ? `${name} (${sender})` : sender);
}

/** The frame in which a speaker's text is repeated. */
export const frameFor = (speaker: Speaker): FrameTag =>
  speaker === "user" ? "user_message" : ["context", "notice", "aside"].includes(speaker) ? "host_text" : "tool_text";

/** Puts words of the user's in their frame, with their sender and the time that the host gave them. */
export function frameRequest(original: Original, words: string): string {
  const [sender, sent] = [senderOf(original), split(original).envelope?.sent];
  const asAttribute = (value: string) => oneLine(value.replace(/["<>]/g, ""), 100).toWellFormed();
  // One member of a chat must not be able to open a frame in another's name.
  return frame("user_message", sender ? defuse(words) : words, {
    n: original.message.number,
    ...(sent && { at: asAttribute(sent) }),
    ...(sender && { from: asAttribute(sender) }),
  });
}

/** Whether there is no reply yet, and nothing but the agent's own context before the newest text. */
export function isLoneMessage({ messages, newestTurn }: Transcript): boolean {
  return (
    !newestTurn &&
    !originalsIn(messages.slice(0, lastLasting(messages) + 1))
      .slice(0, -1)
      .some((original) => identifySpeaker(original) === "user")
  );
}

/** Whether the user spoke in this message. */
export const isRequest = ({ originals }: TranscriptMessage): boolean =>
  originals.some((original) => identifySpeaker(original) === "user");
