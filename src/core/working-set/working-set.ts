import { flatMap, groupBy, sum } from "../../base/lists.ts";
import { pathsIn, readActivity } from "../transcript/activity.ts";
import { anchorsIn, findAnchors } from "../transcript/anchors.ts";
import { remember } from "../transcript/notes.ts";
import { baseName } from "../transcript/paths.ts";
import {
  type Original,
  originalsIn,
  type ToolCall,
  type Transcript,
  type TranscriptMessage,
} from "../transcript/transcript.ts";
import { shareFromMemory } from "./from-memory.ts";
import { currentPassages, groupByFile, type Passage, type WorkingFile } from "./passages.ts";

/** The agent counts as editing for this many turns after its last change to any file. */
const ACTIVE_TURNS = 60;
const LOOK_BACK_TURNS = 400;
// These weights were fitted to the lines that the next thirty calls replaced, in recorded sessions.
/** How much likelier a line is to be needed again, by how it came into the session. */
const KIND_WEIGHT = { read: 1, write: 2.8, edit: 3.3, removal: 0 };
const AGE_POWER = 0.35;
const IDLE_POWER = 0.35;
const PENDING_WEIGHT = 6;
const PROSE_WEIGHT = 0.4;
const TEST_WEIGHT = 0.75;
const IS_TEST = /(?:^|[/\\._-])(?:tests?|spec)[/\\._-]/;
/** One name that was just used, in this many tokens, makes a passage about 1.4 times as likely to be needed. */
const ATTENTION_TOKENS = 900;
const MENTION_HALF_LIFE = 12;
/**
 * A passage that scores less is not worth keeping in the view, unless its file changed in the last `OPEN_TURNS` turns.
 */
const LEAST_SCORE = 0.165;
const OPEN_TURNS = 6;
const LABEL_TOKENS = 20;

/** The files that the agent is working on: those that it is still editing, and those that it has just read or written. */
export interface WorkingSet {
  /** Whether a call shows text of such a file. It is cheap enough to ask on every request. */
  includes(call: ToolCall | undefined): boolean;
  /** What the session has seen of each such file. */
  files(): WorkingFile[];
  /** The files that the agent changed, the latest first. */
  edited(): WorkingFile[];
  /** The newest state of those files, the likeliest to be needed first. */
  passages(): Passage[];
}

export const isProse = (path: string): boolean => /\.(mdx?|txt|adoc|rst)$/.test(path);

const namesIn = remember((call: ToolCall) => pathsIn(call).map(baseName));
const changedNames = remember((call: ToolCall) => readActivity(call).changed.map(baseName));
const anchorsInPassage = remember(({ text }: Passage) => [...findAnchors(text).keys()]);
const anchorsInThinking = remember(
  ({ source }: TranscriptMessage) => findAnchors(source.thinking?.text ?? ""),
  ({ source }) => [source.thinking?.text],
);

const namesChangedIn = (calls: ToolCall[]) => new Set(flatMap(calls, (call) => changedNames(call)));

export function workingSet(transcript: Transcript, keepFilesTurns: (call: ToolCall) => number): WorkingSet {
  const ageInTurns = ({ message }: ToolCall) => transcript.newestTurn - message.turn;
  const calls = transcript.calls.slice(
    transcript.calls.findLastIndex((call) => ageInTurns(call) >= LOOK_BACK_TURNS) + 1,
  );
  const changes = calls.filter((call) => readActivity(call).changed.length);
  const lastChange = changes.at(-1);
  const idle = lastChange ? ageInTurns(lastChange) : Infinity;
  const changed = namesChangedIn(idle < ACTIVE_TURNS ? changes : []);
  const touches = groupBy(
    flatMap(calls, (call) => namesIn(call)),
    (name) => name,
  );
  // A file that was written once and never opened again is not being edited.
  const isEdited = (name: string) => changed.has(name) && (touches.get(name)?.length ?? 0) > 1;

  const includes = (call: ToolCall | undefined) => {
    if (!call || ageInTurns(call) >= LOOK_BACK_TURNS) return false;
    return namesIn(call).some((name) => isEdited(name) || ageInTurns(call) < keepFilesTurns(call));
  };
  const matters = (call: ToolCall) =>
    includes(call) || readActivity(call).touches.some(({ verb }) => verb !== "changed");
  let grouped: WorkingFile[] | undefined;
  const files = () => (grouped ??= groupByFile(calls.filter(matters)));
  let ranked: Passage[] | undefined;
  return {
    includes,
    files,
    edited() {
      const latest = ({ events }: WorkingFile) =>
        events.findLast(({ kind }) => kind !== "read")?.call.message.index ?? -1;
      return files()
        .filter((file) => latest(file) >= 0)
        .sort((a, b) => latest(b) - latest(a));
    },
    passages() {
      if (ranked) return ranked;
      const open = namesChangedIn(changes.filter((call) => ageInTurns(call) < OPEN_TURNS));
      ranked = rank(files(), transcript, idle)
        .filter(({ passage, score }) => score >= LEAST_SCORE || open.has(baseName(passage.event.path)))
        .map(({ passage }) => passage);
      return ranked;
    },
  };
}

function rank(files: WorkingFile[], transcript: Transcript, idle: number) {
  const passages = flatMap(files, currentPassages);
  // An agent that reads again before each edit, or has stopped editing, has little use for old text.
  const demand = Math.sqrt(shareFromMemory(files, transcript.newestTurn)) / (5 + Math.min(idle, 100)) ** IDLE_POWER;
  const mentioned = mentionsIn(transcript);
  const anchors = passages.map((passage) => anchorsInPassage(passage).filter((anchor) => mentioned.has(anchor)));
  const holders = new Map<string, number>();
  for (const anchor of anchors.flat()) holders.set(anchor, (holders.get(anchor) ?? 0) + 1);

  const scored = passages.map((passage, index) => {
    const { kind, path, call } = passage.event;
    const age = transcript.newestTurn - call.message.turn;
    // A passage gains from each name in it that was used recently. The gain is shared among all passages with that
    // name.
    const attention = sum(anchors[index] ?? [], (anchor) => (mentioned.get(anchor) ?? 0) / (holders.get(anchor) ?? 1));
    // What the agent has read since its last edit is probably what it will edit next.
    const pending = age < idle ? PENDING_WEIGHT : 1;
    const prose = isProse(path) ? PROSE_WEIGHT : 1;
    const test = IS_TEST.test(path) ? TEST_WEIGHT : 1;
    const density = (attention * ATTENTION_TOKENS) / (passage.tokens + 50);
    const weight = KIND_WEIGHT[kind] * pending * prose * test * Math.sqrt(1 + density);
    return { passage, score: (weight * demand) / (5 + age) ** AGE_POWER };
  });
  return scored.sort((a, b) => b.score - a.score);
}

/** From 0 to 1: how lately the user or the agent used each anchor, in words, thinking or a call. */
function mentionsIn({ messages, turnStarts, newestTurn }: Transcript): Map<string, number> {
  const mentioned = new Map<string, number>();
  const isSaid = ({ part }: Original) => part.kind === "text" || part.kind === "call";
  for (const message of messages.slice(turnStarts.at(-MENTION_HALF_LIFE * 10) ?? 0)) {
    const said = [
      ...originalsIn([message])
        .filter(isSaid)
        .map((original) => anchorsIn(original)),
      anchorsInThinking(message),
    ];
    const recency = MENTION_HALF_LIFE / (MENTION_HALF_LIFE + newestTurn - message.turn);
    for (const anchors of said) for (const anchor of anchors.keys()) mentioned.set(anchor, recency);
  }
  return mentioned;
}

/** The best passages that fit a budget in tokens, by the original that they stand in, in the order of the file. */
export function choosePassages(ranked: Passage[], budget: number): Map<Original, Passage[]> {
  const chosen = new Map<Original, Passage[]>();
  let left = budget;
  for (const passage of ranked) {
    const others = chosen.get(passage.original);
    const cost = passage.tokens + (others ? 0 : LABEL_TOKENS);
    if (cost > left) continue;
    left -= cost;
    chosen.set(passage.original, [...(others ?? []), passage]);
  }
  for (const passages of chosen.values()) passages.sort((a, b) => a.event.order - b.event.order || a.order - b.order);
  return chosen;
}
