import { escapeRegExp } from "../../base/text.ts";
import { bareName } from "./activity.ts";
import { remember } from "./notes.ts";
import { readOutcome } from "./outcome.ts";
import { saidBy, stretchesIn } from "./speaker.ts";
import type { Original, ToolCall, Transcript } from "./transcript.ts";

/** Work that went on after the call that started it had its result: a command, or a sub-agent. */
export interface Job {
  id: string;
  start: ToolCall;
  /** The first sign that it no longer runs. */
  end?: Original;
  /** Set where that sign is a look at the work which brought its exit code. */
  last?: Original;
}

/** Every later text is searched for each open job, so only this many of the newest are followed. */
const MOST_OPEN = 24;
const STATE =
  /(?<![a-z])(?:(running|pending|queued|in_progress)|completed|finished|exited|failed|errored|killed|stopped|terminated|cancell?ed|shutdown)(?![a-z])/;
/** A notice gives a job's state within this many characters of its id. */
const STATE_WITHIN = 600;
const STOPS = /kill|stop|close|cancel|terminate|abort/i;
/** A shorter id could be any number, so it counts only where it is called an id. */
const DISTINCT_LENGTH = 5;

/** The background work of a conversation, by the call that started it. */
export const listJobs = remember(({ messages }: Transcript): Map<ToolCall, Job> => {
  const jobs = new Map<ToolCall, Job>();
  let open: Job[] = [];
  for (const { role, originals } of messages) {
    if (role === "assistant") continue;
    for (const original of originals) {
      const { part, call } = original;
      if (part.kind !== "result" && part.kind !== "text") continue;
      const { running, exitCode } = readOutcome(original);
      for (const job of open.filter((one) => one.id !== running && endsJob(original, one))) {
        job.end = original;
        if (call && isAbout(call, job.id) && exitCode !== undefined) job.last = original;
      }
      open = open.filter(({ end }) => !end);
      if (!call || !running || open.some(({ id }) => id === running) || isAbout(call, running)) continue;
      const job = { id: running, start: call };
      jobs.set(call, job);
      open = [...open.slice(1 - MOST_OPEN), job];
    }
  }
  return jobs;
});

const endingsOf = remember(
  (transcript: Transcript) => new Set(Array.from(listJobs(transcript).values(), ({ last }) => last)),
);

/**
 * The result that tells how a call went, among the messages before `end`. A command that outlasted its call is told
 * once, by the look that saw it exit, so that look has none of its own.
 */
export function finalResult(call: ToolCall, transcript: Transcript, end: number): Original | undefined {
  const own = call.results.at(-1);
  const last = listJobs(transcript).get(call)?.last;
  return last && last.message.index < end ? last : endingsOf(transcript).has(own) ? undefined : own;
}

const isAbout = ({ part }: ToolCall, id: string) =>
  Object.entries(part.input).some(
    ([key, value]) =>
      (id.length >= DISTINCT_LENGTH || /id$/i.test(key)) &&
      [value].flat().some((one) => (typeof one === "string" || typeof one === "number") && String(one) === id),
  );

function endsJob(original: Original, { id }: Job): boolean {
  const { part, call } = original;
  if (call && isAbout(call, id)) {
    const { exitCode, verdict } = readOutcome(original);
    const stops = STOPS.test(
      `${bareName(call.part.tool)} ${typeof call.part.input.action === "string" ? call.part.input.action : ""}`,
    );
    if (exitCode !== undefined || verdict === "failed" || stops) return true;
    if (!part.text.includes(id)) return hasEnded(/^.{0,80}?\bstat(?:us|e)\b.{0,30}/is.exec(part.text)?.[0] ?? "");
  }
  if (!part.text.includes(id)) return false;
  // The user may speak of the end before it comes, as in "once it has finished".
  const others = stretchesIn(original).filter(({ speaker }) => speaker !== "user");
  const text = saidBy("user", original) ? others.map((one) => one.text).join("\n") : part.text;
  const before = id.length < DISTINCT_LENGTH ? "id\\W{1,3}" : "(?<![\\w/-])";
  const at = text.search(new RegExp(`${before}${escapeRegExp(id)}(?![\\w-]|\\.\\w)`, "i"));
  return at >= 0 && hasEnded(text.slice(at, at + STATE_WITHIN));
}

/** By the first state that the text names. */
function hasEnded(text: string): boolean {
  const state = STATE.exec(text);
  return state !== null && !state[1];
}
