import { REFUSAL } from "../transcript/framed-text.ts";
import { toHandle } from "../transcript/hash.ts";
import { frame } from "../transcript/quote.ts";
import { isRequest } from "../transcript/speaker.ts";
import type { ToolCall } from "../transcript/transcript.ts";
import type { Claim } from "./claims.ts";
import { plainOriginal } from "./prose/plain-text.ts";
import { shorten } from "./prose/shorten.ts";
import type { SummarySource } from "./source.ts";
import { isOpen, todoList } from "./todo-list.ts";

const LENGTHS = [600, 3000, 12_000];
/** After this many further requests the conversation says more about the work than the plan does. */
const OPEN_FOR_REQUESTS = 8;

/**
 * Whether a proposed plan was refused. Few formats flag a refusal, so the result's text is checked too. Only its first
 * line is read, because an approval goes on to repeat the plan, which may hold words such as "rejected".
 */
export const wasRefused = ({ results }: ToolCall): boolean =>
  results.some(
    ({ part }) =>
      (part.kind === "result" && part.isError) || REFUSAL.test(part.text.slice(0, 300).split("\n", 1)[0] ?? ""),
  );

/**
 * The latest plan that was not refused. It is `open` until its to-do list is done, the agent starts planning again, or
 * the user has made more than `OPEN_FOR_REQUESTS` further requests.
 */
export function planInForce({ transcript: { calls, messages } }: SummarySource): { latest?: ToolCall; open: boolean } {
  const planning = calls.filter((call) => call.kind === "plan" && !wasRefused(call));
  const latest = planning.findLast((call) => call.arguments.length);
  if (!latest) return { open: false };
  const { index } = latest.message;
  const requests = messages.slice(index).filter(isRequest);
  const { items } = todoList(calls.filter(({ message }) => message.index > index));
  const workedOff = items.length > 0 && !items.some(isOpen);
  return { latest, open: latest === planning.at(-1) && !workedOff && requests.length <= OPEN_FOR_REQUESTS };
}

/** The plan in force, where the tail does not hold it. */
export function planClaims(source: SummarySource): Claim[] {
  const { latest, open } = planInForce(source);
  const plan = latest?.arguments[0];
  if (!plan || !open || plan.message.index >= source.messages.length) return [];
  const text = plainOriginal(plan);
  const texts = LENGTHS.map((length) => frame("assistant_text", shorten(text, length), { n: plan.message.number }));
  return [
    {
      heading: `The plan, whole in ${toHandle(plan.hash)}:`,
      texts,
      rank: 8,
      from: [plan],
      relevance: source.relevance(text),
    },
  ];
}
