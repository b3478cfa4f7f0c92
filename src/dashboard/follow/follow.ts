import { notFound } from "../../base/errors.ts";
import type { CutReason } from "../../core/policy/timing.ts";
import { labelOfPart } from "../../core/transcript/describe-part.ts";
import { parseHandle } from "../../core/transcript/hash.ts";
import { findPassages } from "../../engine/recall/match-query.ts";
import { type Provenance, toProvenance } from "../../engine/recall/search.ts";
import { describeOriginal } from "../../store/new-rows.ts";
import type { Store } from "../../store/store.ts";
import { isSameStanding, type Standing } from "./find-form.ts";
import { isOfFile } from "./list-files.ts";
import { branchOf, type Occurrence, type Place, readSessionTree, type SessionTree } from "./read-session-tree.ts";

const MOST_TRAILS = 40;

/** A text by its handle, a whole message, or a file. */
export interface Subject {
  sessionId: string;
  handle?: string;
  /** With a handle, it says which of the places that hold that text is meant. So does `turn`, between branches. */
  message?: number;
  turn?: number;
  file?: string;
}

/** A run of turns in which an original kept one form. */
export interface Stage extends Standing {
  from: number;
  to: number;
  /** Its message's number in these turns. */
  message: number;
  /** The cut that gave it this form. */
  cut?: { kind: "evict" | "compact"; reason: CutReason };
  /** These turns went out whole, and the form is what it would have had. */
  watched?: boolean;
}

export interface Trail extends Provenance {
  label: string;
  /** Turns between or after them had a history without it, as after a rewind. Empty if no call has carried it. */
  stages: Stage[];
}

export interface Followed {
  /** For a handle, the place that was asked for comes first, and then the other places of the same text. */
  trails: Trail[];
  /** How many there are, with the older ones that are not listed. */
  count: number;
  turns: number;
}

/** What became of one thing, turn by turn. With a `query`, each stage says whether the model could still see its words. */
export async function follow(store: Store, asked: Subject & { query?: string; limit?: number }): Promise<Followed> {
  const { sessionId, query, limit = MOST_TRAILS } = asked;
  const tree = await readSessionTree(store, sessionId);
  const all = findOccurrences(tree, asked);
  const turns = tree.views.length;
  if (!all.length) return { trails: [await followSystemPrompt(store, asked, turns)], count: 1, turns };
  const trails: Trail[] = [];
  for (const occurrence of asked.file ? all.slice(-limit) : all.slice(0, limit))
    trails.push({ ...describeOccurrence(occurrence, sessionId), stages: await listStages(tree, occurrence, query) });
  return { trails, count: all.length, turns };
}

export function describeOccurrence({ original, place }: Occurrence, sessionId: string): Omit<Trail, "stages"> {
  return { ...toProvenance({ ...describeOriginal(original, place.at), sessionId }), label: labelOfPart(original) };
}

export function findOccurrences(tree: SessionTree, { handle, message, turn, file }: Subject): Occurrence[] {
  const { occurrences, places, views } = tree;
  if (file) return occurrences.filter(({ original }) => isOfFile(original, file));
  const branch = branchOf(places.get(views.at(turn ? turn - 1 : -1)?.lastNode ?? ""));
  const isAsked = ({ place }: Occurrence) => place.message.number === message;
  const digits = parseHandle(handle ?? "");
  const among = occurrences.filter(digits ? ({ original }) => original.hash.startsWith(digits) : isAsked);
  const first = among.find((one) => isAsked(one) && branch.has(one.place)) ?? among.find(isAsked) ?? among[0];
  if (!first || !digits) return among.filter(({ place }) => place === first?.place);
  // The newest copy is the likeliest to be still in view.
  return [first, ...among.filter((one) => one !== first && branch.has(one.place)).reverse()];
}

async function followSystemPrompt(store: Store, { sessionId, handle }: Subject, turns: number): Promise<Trail> {
  const digits = parseHandle(handle ?? "");
  const found = digits ? await store.findOriginal(digits, [sessionId]) : undefined;
  if (found?.kind !== "system") throw notFound("no message of this session holds that");
  const stages: Stage[] = turns ? [{ from: 1, to: turns, form: "whole", message: 0 }] : [];
  return { ...toProvenance(found), label: "System prompt", stages };
}

/**
 * For each message, the occurrence that a history ending there holds. A client that edits an old message starts a new
 * branch, on which the same text stands for the one that is followed.
 */
function findHolders({ places }: SessionTree, followed: Occurrence): Map<Place | undefined, Occurrence> {
  const earlier = branchOf(followed.place.parent);
  const holders = new Map<Place | undefined, Occurrence>([[followed.place, followed]]);
  for (const place of places.values()) {
    if (earlier.has(place) || place === followed.place) continue;
    const original = place.message.originals.find(({ hash }) => hash === followed.original.hash);
    const holder = holders.get(place.parent) ?? (original && { place, original });
    if (holder) holders.set(place, holder);
  }
  return holders;
}

async function listStages(tree: SessionTree, followed: Occurrence, query: string | undefined): Promise<Stage[]> {
  const holders = findHolders(tree, followed);
  const passages = query ? findPassages(followed.original.part.text, query) : [];
  const stages: Stage[] = [];
  let known: { cut?: string; holder: Occurrence; standing: Standing } | undefined;
  for (const [index, { lastNode, cut, entry }] of tree.views.entries()) {
    const holder = holders.get(tree.places.get(lastNode));
    if (!holder) continue;
    if (!known || known.cut !== cut || known.holder !== holder)
      known = { cut, holder, standing: (await tree.formsUnder(cut))(holder.original, holder.place.index, passages) };
    const { standing } = known;
    const [turn, message, last] = [index + 1, holder.place.message.number, stages.at(-1)];
    if (
      last?.to === index &&
      last.message === message &&
      last.watched === entry.watched &&
      isSameStanding(last, standing)
    ) {
      last.to = turn;
      continue;
    }
    stages.push({
      ...standing,
      from: turn,
      to: turn,
      message,
      cut:
        entry.cut && (last || standing.form !== "whole")
          ? { kind: entry.cut.kind, reason: entry.cut.reason }
          : undefined,
      watched: entry.watched,
    });
  }
  return stages;
}
