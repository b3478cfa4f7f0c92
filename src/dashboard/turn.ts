import { notFound } from "../base/errors.ts";
import { clamp } from "../base/lists.ts";
import { boundaryAt, slice, withoutColour } from "../base/text.ts";
import { type Layout, layOut, openingText } from "../core/policy/layout.ts";
import { labelOfPart, textOfPart } from "../core/transcript/describe-part.ts";
import { hashText, toHandle } from "../core/transcript/hash.ts";
import { estimateTokens } from "../core/transcript/tokens.ts";
import type { Original, Transcript, TranscriptMessage } from "../core/transcript/transcript.ts";
import { storedView } from "../engine/archive/stored-request.ts";
import type { Archive } from "../engine/engine.ts";
import { findPassageStart } from "../engine/recall/match-query.ts";
import type { SentView } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { createFormFinder, isSameStanding } from "./follow/find-form.ts";
import { measureTurn } from "./measure-turn.ts";
import { type Piece, type Row, SHOWN, type Shown } from "./model.ts";
import { showReminders } from "./show-reminders.ts";

const PAGE_MESSAGES = 40;
const SHOWN_LINES = 10;
const SHOWN_CHARACTERS = 600;
/** How much is shown before a match, at most. */
const LEAD = { lines: 2, characters: 160 };
const SLIGHT_SHARE = 0.1;

export interface TurnQuery {
  sessionId: string;
  /** From 1. One past the last is the history as it now stands. */
  turn: number;
  shown?: Shown;
  page?: number;
  /** Without a `page`, the one that has this message is given. */
  message?: number;
  /** That message's original with this handle is shown at the match of `query`, from `offset` on. */
  handle?: string;
  query?: string;
  offset?: number;
}

/** One page of a turn's messages, each beside what the model saw of it. */
export async function readTurn(archive: Archive, asked: TurnQuery) {
  const { store } = archive;
  const { views } = await store.ledger(asked.sessionId);
  const sent = views[asked.turn - 1];
  const view =
    sent ?? (asked.turn === views.length + 1 ? await viewOfHead(store, asked.sessionId, views.at(-1)) : undefined);
  if (!view) throw notFound(`this session has no turn ${asked.turn}`);
  const { transcript, layout } = await storedView(archive, view);
  const before = sent?.entry.cut && (await layOutBefore(store, transcript, views.slice(0, asked.turn - 1)));
  const { tokens, scale, sentTokens } = measureTurn(transcript, layout, sent?.entry);
  const [findForm, findEarlierForm] = [createFormFinder(layout), before && createFormFinder(before)];

  const formBeforeCut = (original: Original) => {
    const was = findEarlierForm?.(original, original.message.index);
    const now = findForm(original, original.message.index);
    // Each summary quotes a few other lines of the tools' text, and to mark that would bury the real changes.
    const isSlight =
      original.part.kind !== "text" &&
      [was, now].every((one) => one?.form === "left out" || (one?.share ?? 1) < SLIGHT_SHARE);
    return was && !isSlight && !isSameStanding(was, now) ? was : undefined;
  };
  const isChanged = (message: TranscriptMessage) =>
    Boolean(before && layout.withoutThinking.has(message) && !before.withoutThinking.has(message)) ||
    message.originals.some(formBeforeCut);
  const findMatch = (number: number, hash: string, text: string) =>
    number === (asked.message ?? 0) && toHandle(hash) === asked.handle
      ? findPassageStart(text, asked.query, asked.offset)
      : 0;
  const buildRow = (message: TranscriptMessage): Row => ({
    number: message.number,
    role: message.role,
    summarised: !sentTokens.has(message),
    thinking:
      message.source.thinking && (!sentTokens.has(message) || layout.withoutThinking.has(message) ? "removed" : "sent"),
    changed: isChanged(message),
    tokens: (!isEdited(message, layout) && sentTokens.get(message)) || scale(message.tokens + message.thinkingTokens),
    tokensSent: sentTokens.get(message) ?? 0,
    pieces: message.originals.map((original) => ({
      ...buildPiece(
        labelOfPart(original),
        original.hash,
        textOfPart(original),
        scale(original.tokens),
        findMatch(message.number, original.hash, textOfPart(original)),
      ),
      ...findForm(original, message.index),
      isArgument: original.part.kind === "argument",
      isMedia: original.part.kind === "media" && original.part.binary,
      was: formBeforeCut(original),
    })),
    reminders: showReminders(message, { transcript, layout, scale }),
  });

  const lists: Record<Shown, TranscriptMessage[]> = {
    sent: layout.kept,
    all: transcript.messages,
    changed: before ? transcript.messages.filter(isChanged) : [],
    edited: layout.kept.filter((message) => isEdited(message, layout)),
    summarised: transcript.messages.filter((message) => !sentTokens.has(message)),
  };
  const shown = asked.shown ?? (asked.message ? "all" : "sent");
  const pages = Math.max(1, Math.ceil(lists[shown].length / PAGE_MESSAGES));
  const place = lists[shown].findIndex(({ number }) => number === asked.message);
  const page = clamp(asked.page || Math.floor(place / PAGE_MESSAGES) + 1, 1, pages);
  const rows = lists[shown].slice((page - 1) * PAGE_MESSAGES, page * PAGE_MESSAGES).map(buildRow);
  if ((shown === "sent" || shown === "all") && page === 1 && tokens.fixed) {
    const pieces = transcript.conversation.system.map((text) =>
      buildPiece("Text", hashText(text), text, scale(estimateTokens(text)), findMatch(0, hashText(text), text)),
    );
    const size = { tokens: tokens.fixed, tokensSent: tokens.fixed };
    rows.unshift({ number: 0, role: "system", summarised: false, changed: false, ...size, pieces });
  }
  const cut = sent?.entry.cut;
  return {
    at: view.at,
    summary: openingText(layout),
    /** The model saw the whole history, and this is the view that it would have got. */
    watched: sent?.entry.watched,
    /** This is the history as it now stands, which no call has carried. */
    unsent: !sent || undefined,
    cut: cut && { kind: cut.kind, reason: cut.reason },
    /** `sent` is the summary's tokens and those of all the rows in the view. */
    tokens,
    /** The number of messages under each of the page's filters. */
    counts: Object.fromEntries(SHOWN.map((name) => [name, lists[name].length])) as Record<Shown, number>,
    shown,
    page,
    pages,
    rows,
  };
}

/** A log that was imported or played ends with messages that no call has carried. */
async function viewOfHead(store: Store, sessionId: string, last: SentView | undefined) {
  const session = (await store.outline({ sessionId, within: 1 }))?.session;
  if (!session || session.head === last?.lastNode) return undefined;
  const { format, frame, head: lastNode, updatedAt: at } = session;
  return { format, frame, lastNode, at, cut: last?.cut, removedThinking: last?.removedThinking ?? [] };
}

/** This history under the cut that it inherited: that of the last call on its branch. */
async function layOutBefore(store: Store, transcript: Transcript, earlier: SentView[]): Promise<Layout> {
  const nodes = new Set(transcript.messages.map(({ node }) => node));
  const view =
    earlier.findLast(({ lastNode, lastReplyNode }) => nodes.has(lastReplyNode ?? lastNode)) ?? earlier.at(-1);
  const cut = view?.cut ? await store.readCut(view.cut) : undefined;
  return layOut(transcript, cut ?? { edits: [] }, view?.removedThinking ?? []);
}

const isEdited = (message: TranscriptMessage, { withoutThinking, edited, reminders }: Layout) =>
  withoutThinking.has(message) ||
  reminders.some((one) => one.message === message.index) ||
  message.originals.some((original) => edited.has(original));

function buildPiece(label: string, hash: string, text: string, tokens: number, match: number): Piece {
  const linesBefore = slice(text, match - LEAD.characters, match).split("\n");
  const offset = boundaryAt(text, match) - linesBefore.slice(-LEAD.lines - 1).join("\n").length;
  const part = slice(text, offset, offset + SHOWN_CHARACTERS)
    .split("\n", SHOWN_LINES)
    .join("\n");
  const shown = { text: withoutColour(part), offset, clipped: offset + part.length < text.length };
  return { label, handle: toHandle(hash), tokens, ...shown, form: "whole", isArgument: false, isMedia: false };
}
