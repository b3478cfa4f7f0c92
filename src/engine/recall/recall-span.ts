import { formatCount, headAndTail, oneLine } from "../../base/text.ts";
import { writePreview } from "../../core/policy/preview.ts";
import { labelCall } from "../../core/transcript/activity.ts";
import { framedTextIn } from "../../core/transcript/framed-text.ts";
import { readSpanHandle, spanHandle, toHandle } from "../../core/transcript/hash.ts";
import { defuse, frame, quote } from "../../core/transcript/quote.ts";
import { frameFor, frameRequest, stretchesIn } from "../../core/transcript/speaker.ts";
import { type Original, originalsIn } from "../../core/transcript/transcript.ts";
import type { Store } from "../../store/store.ts";
import type { Archive } from "../engine.ts";
import type { Reach } from "../reach/reach.ts";
import type { Provenance } from "./search.ts";
import { STANDINGS } from "./standings.ts";
import { placeNodes, readMessages, walk } from "./stored-conversation.ts";

/** Tool text up to this length takes no more room than its placeholder would. */
const SHORT_TEXT = 300;
const LONGEST_NOTICE = 2000;
/** A handle can name any number of messages, and the store takes only so large a number. */
const MOST_AT_FIRST = 10_000;

/** The stretch of conversation that a span's handle names: all that was said, and a placeholder for each payload. */
export async function recallSpan(
  { store, conventions }: Archive,
  reach: Reach,
  digits: string,
): Promise<(Provenance & { text: string }) | undefined> {
  const { outline, row = [] } = (await findSpan(store, reach, digits)) ?? {};
  const last = row.at(-1);
  const [first] = row;
  if (!outline || !first || !last) return undefined;
  // One earlier message is read too, since it may hold the calls whose results open the span.
  const read = await readMessages(store, outline, first.parent ? [first.parent, ...row] : row, conventions);
  const messages = read.filter(({ number }) => number >= first.number);
  const sessionId = outline.session.id;
  const originals = originalsIn(messages);
  const hashes = originals.map(({ hash }) => hash);
  const held = new Map((await store.listHeld(sessionId, hashes)).map((one) => [one.hash, one]));
  const parts = originals.flatMap((original) => {
    const { part, hash } = original;
    const { kind = "other", standing, at = last.node.at } = held.get(hash) ?? {};
    if (!(part.text || part.kind === "result") || !reach.admits({ sessionId, hash, kind, standing, at })) return [];
    return [...(standing === "undone" ? [`[${STANDINGS.undone}:]`] : []), writePart(original)];
  });
  const heading = `Messages ${first.number}–${last.number}. A handle in [brackets] fetches that payload.`;
  return {
    handle: spanHandle(last.node.hash, row.length),
    sessionId,
    kind: "other",
    message: first.number,
    at: first.node.at,
    text: [heading, ...parts].join("\n"),
  };
}

/** A message can be several items, so ever more of the session is looked up until the span and the message before it are there. */
async function findSpan(store: Store, { sessionIds }: Reach, digits: string) {
  const { nodePrefix, messages } = readSpanHandle(digits);
  for (let within = Math.min(messages, MOST_AT_FIRST) + 1; ; within *= 4) {
    const outline = await store.outline({ nodePrefix, sessionIds, within });
    const last = outline && placeNodes(outline).find(({ node }) => node.hash.startsWith(nodePrefix));
    const row = walk(last, "parent", messages);
    const [first] = row;
    const isWhole = first && (first.parent || !first.node.parent);
    if (!outline || isWhole || within > (last?.number ?? MOST_AT_FIRST)) return { outline, row };
  }
}

function writePart(original: Original): string {
  const { part, message, call, hash, tokens } = original;
  const n = message.number;
  const handle = toHandle(hash);
  if (part.kind === "text" && message.role === "assistant") return frame("assistant_text", defuse(part.text), { n });
  const excerpt = (text: string) => headAndTail(quote(text), LONGEST_NOTICE, () => `[… ${handle}]`);
  const said = stretchesIn(original).map(({ speaker, text }) =>
    speaker === "user" ? frameRequest(original, defuse(text)) : frame(frameFor(speaker), excerpt(text), { n }),
  );
  if (said.length) return said.join("\n");
  if (part.kind === "text") return frame("host_text", excerpt(part.text), { n });
  if (part.kind === "call") {
    const given = call && labelCall(call, SHORT_TEXT);
    return `[call: ${given?.includes("`") ? given : `${given} ${oneLine(quote(part.text), SHORT_TEXT)}`} · message ${n} · ${handle}]`;
  }
  const what = part.kind === "argument" ? `argument ${oneLine(quote(part.key), 40)}` : part.kind;
  if (part.kind === "result" && part.text.length <= SHORT_TEXT)
    return `[${what}] ${frame("tool_text", quote(part.text.trim()))}`;
  const framed = part.kind === "result" ? framedTextIn(original).words.map(quote) : [];
  const preview = [part.kind === "argument" ? "" : writePreview(original), ...framed].filter(Boolean).join("\n");
  const heading = `[${what} · ${formatCount(tokens)} tokens · ${handle}]`;
  const shown = headAndTail(preview, LONGEST_NOTICE, () => "[…]");
  return preview ? `${heading} ${frame("tool_text", shown)}` : heading;
}
