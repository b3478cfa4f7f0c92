import { LEAST_SHARE, lessOrMore, short } from "../../base/figures.ts";
import { formatCount, oneLine, plural } from "../../base/text.ts";
import type { ViewStats } from "../../core/policy/stats.ts";
import { COMMANDS } from "../../core/transcript/commands.ts";
import { describeReads, describeReadsInBrief } from "../stats/describe-reads.ts";
import { REASONS } from "../stats/reasons.ts";
import type { SessionStatus } from "./session-status.ts";
import type { Steering } from "./steer.ts";

// What the user reads inside the agent.

/** For an agent's status line. A session that has made no call has only a mode. */
export function describeInBrief(status: SessionStatus | Pick<SessionStatus, "mode">): string {
  const name = { cut: "leantail is on", watch: "leantail is watching", off: "leantail is off" }[status.mode];
  if (!("cuts" in status)) return name;
  const { mode, tokensBefore, tokensAfter, cuts, saved, reads, pins } = status;
  const size =
    tokensAfter < tokensBefore
      ? `${short(tokensAfter)} of ${short(tokensBefore)} tokens`
      : `${short(tokensBefore)} tokens`;
  const cost = `${mode === "watch" ? "would cost" : "costs"} about ${lessOrMore(saved ?? 0)}`;
  const parts = [
    mode === "cut" ? "leantail" : name,
    size,
    cuts ? plural(cuts, "cut") : "no cut yet",
    saved !== undefined && (cuts || Math.abs(saved) >= LEAST_SHARE) && cost,
    reads && describeReadsInBrief(reads),
    pins.length && plural(pins.length, "pin"),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** One line for a cut that a request made, or would have made. Undefined where there is none. */
export function describeCut(stats: ViewStats): string | undefined {
  const { cut, reason, tokensUncut: before, tokensAfter: after } = stats.watched ?? stats;
  if (cut === "none" || !reason) return undefined;
  const change = after <= before ? `freed ${short(before - after)}` : `restored ${short(after - before)}`;
  const how = after > before ? "" : cut === "compact" ? " by a summary" : " by eviction";
  return `leantail ${stats.watched ? "would have " : ""}${change} tokens${how} (${short(before)} → ${short(after)}): ${REASONS[reason]}`;
}

const OPENINGS = {
  cut: "leantail is on for this session.",
  watch: "leantail only watches this session, and sends it as it is; ctx:on starts cutting.",
  off: "leantail is off for this session; ctx:on turns it on.",
};

const ONLY_PART = ": only the part that the agent has seen; the pin grows when it reads the whole file";

function describePins({ pins, pinBudget }: SessionStatus): string[] {
  if (!pins.length) return ["Nothing is pinned."];
  return [
    `Pinned, within ${formatCount(pinBudget)} tokens:`,
    ...pins.map(
      ({ what, kind, tokens, isPart }) =>
        `- ${oneLine(what, 100)} (${kind}, ${plural(tokens, "token")})${isPart ? ONLY_PART : ""}`,
    ),
  ];
}

export function listCommands(after: "help" | "mistyped"): string {
  const opening =
    after === "help"
      ? "leantail takes these commands, each as a message of its own:"
      : "leantail has no such command, and sent nothing to the model. It takes these:";
  const lines = Object.entries(COMMANDS).map(
    ([name, { takes, does }]) => `- ctx:${name}${takes && ` ${takes}`} ${does}`,
  );
  return [opening, ...lines].join("\n");
}

function describeSize({ mode, tokensBefore, tokensAfter, cuts, saved }: SessionStatus): string {
  const [whole, view] = [formatCount(tokensBefore), formatCount(tokensAfter)];
  const [holds, costs] = mode === "watch" ? ["would hold", "would cost"] : ["holds", "costs"];
  const bill = saved === undefined ? "" : ` Against the agent alone, it ${costs} ${lessOrMore(saved)}, by estimate.`;
  if (!cuts && tokensAfter >= tokensBefore) return `The history holds ${whole} tokens, with no cut yet.${bill}`;
  // A fork can begin with a cut that it did not make.
  if (!cuts) return `The view ${holds} ${view} tokens of the history's ${whole}.${bill}`;
  // The agent's own compaction leaves a history that no cut has touched.
  return tokensAfter < tokensBefore
    ? `After ${plural(cuts, "cut")}, the view ${holds} ${view} tokens of the history's ${whole}.${bill}`
    : `The history now holds ${whole} tokens, and the view ${holds} ${view}. The session has had ${plural(cuts, "cut")}.${bill}`;
}

/** The reply to a command that was obeyed. */
export function describeOutcome(name: Steering["name"], status: SessionStatus): string {
  const { mode, tokensBefore } = status;
  if (name === "pin" || name === "unpin") return [`leantail ${name}ned it.`, ...describePins(status)].join("\n");
  if (name === "on") return OPENINGS[mode];
  if (name === "off")
    return `${OPENINGS[mode]} The model gets the whole history, of about ${formatCount(tokensBefore)} tokens.`;
  return [
    OPENINGS[mode],
    describeSize(status),
    ...(status.reads ? describeReads(status.reads) : []),
    ...describePins(status),
  ].join("\n");
}
