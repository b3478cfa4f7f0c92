import { storedView } from "../archive/stored-request.ts";
import { type Layout, openingText } from "../policy/layout.ts";
import type { Store } from "../store/store.ts";
import { labelOfPart, textOfPart } from "../transcript/describe-part.ts";
import { hashText, toHandle } from "../transcript/hash.ts";
import { estimateTokens } from "../transcript/tokens.ts";
import type { TranscriptMessage } from "../transcript/transcript.ts";
import { LeantailError } from "../util/errors.ts";
import { clamp } from "../util/lists.ts";
import { slice, withoutColour } from "../util/text.ts";
import type { Piece, Row, Shown, Turn } from "./model.ts";

const PAGE_MESSAGES = 40;
const SHOWN_LINES = 10;
const SHOWN_CHARACTERS = 600;

function buildPiece(label: string, hash: string, text: string, tokens: number): Piece {
  const start = slice(text, 0, SHOWN_CHARACTERS).split("\n", SHOWN_LINES).join("\n");
  return {
    label,
    handle: toHandle(hash),
    tokens,
    text: withoutColour(start),
    clipped: start !== text,
    isArgument: false,
  };
}

function buildRow(message: TranscriptMessage, { edited, withoutThinking }: Layout, summarised: boolean): Row {
  return {
    number: message.number,
    role: message.role,
    summarised,
    thinking: message.source.thinking && (summarised || withoutThinking.has(message) ? "removed" : "sent"),
    pieces: message.originals.map((original) => ({
      ...buildPiece(labelOfPart(original), original.hash, textOfPart(original), original.tokens),
      placeholder: edited.get(original)?.text,
      isArgument: original.part.kind === "argument",
    })),
  };
}

/** One page of a turn's messages, each beside what the model saw of it. `turn` and `page` count from 1. */
export async function readTurn(
  store: Store,
  asked: { sessionId: string; turn: number; shown: Shown; page: number },
): Promise<Turn> {
  const view = (await store.ledger(asked.sessionId)).views[asked.turn - 1];
  if (!view) throw new LeantailError("not_found", `this session has no turn ${asked.turn}`);
  const { transcript, layout } = await storedView(store, view);
  const kept = new Set(layout.kept);
  const lists = {
    sent: layout.kept,
    edited: layout.kept.filter(
      (message) => layout.withoutThinking.has(message) || message.originals.some((one) => layout.edited.has(one)),
    ),
    summarised: transcript.messages.filter((message) => !kept.has(message)),
  };
  const pages = Math.max(1, Math.ceil(lists[asked.shown].length / PAGE_MESSAGES));
  const page = clamp(asked.page, 1, pages);
  const rows = lists[asked.shown]
    .slice((page - 1) * PAGE_MESSAGES, page * PAGE_MESSAGES)
    .map((message) => buildRow(message, layout, !kept.has(message)));
  const system = transcript.conversation.system.map((text) =>
    buildPiece("Text", hashText(text), text, estimateTokens(text)),
  );
  if (asked.shown === "sent" && page === 1 && system.length)
    rows.unshift({ number: 0, role: "system", summarised: false, pieces: system });
  return {
    summary: openingText(layout),
    watched: view.entry.watched,
    counts: { sent: lists.sent.length, edited: lists.edited.length, summarised: lists.summarised.length },
    page,
    pages,
    rows,
  };
}
