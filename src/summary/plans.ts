import { frame, quote } from "../transcript/quote.ts";
import { type InstructionKind, instructionKind } from "../transcript/tool-kinds.ts";
import type { Original, ToolCall } from "../transcript/transcript.ts";
import { asArray, asObject, asString, asText, type JsonObject, stableStringify } from "../util/json.ts";
import { clip, oneLine } from "../util/text.ts";
import type { Claim } from "./claims.ts";
import { excerpt, recencyOf, type Source } from "./source.ts";

const PLAN_LENGTHS = [600, 3000, 12_000];

/** The latest plan, the latest to-do list and the user's answers to questions, where the tail does not hold them. */
export function planClaims(source: Source): Claim[] {
  const ofKind = (kind: InstructionKind) =>
    source.transcript.calls.filter(({ part }) => instructionKind(part.tool) === kind);
  const summarised = (call: ToolCall | undefined) =>
    call && call.message.index < source.messages.length ? call : undefined;
  const claims: Claim[] = [];
  const claim = (heading: string, texts: string[], rank: number) =>
    claims.push({ heading, texts, rank, relevance: source.relevance(texts.at(-1) ?? "") });
  const excerpts = (name: "assistant_text" | "tool_text", original: Original, lengths: number[]) => {
    const text = quote(original.part.text);
    return lengths.map((length) =>
      frame(name, excerpt(source, original, text, length), { n: original.message.number }),
    );
  };

  const plan = summarised(ofKind("plan").findLast((call) => call.arguments.length))?.arguments[0];
  if (plan) claim("The latest plan:", excerpts("assistant_text", plan, PLAN_LENGTHS), 8);

  const todo = summarised(ofKind("todo").findLast(({ part }) => Object.keys(part.input).length));
  const list = todo ? todoLines(todo.part.input) : summarised(ofKind("task")[0]) && taskLines(ofKind("task"));
  if (list?.length) {
    const texts = PLAN_LENGTHS.map((length) => frame("assistant_text", clip(quote(list.join("\n")), length)));
    claim("The to-do list:", texts, 9);
  }

  for (const answer of ofKind("answer").flatMap((call) => summarised(call)?.results ?? [])) {
    const rank = 6 + recencyOf(answer.message, source);
    claim("Answers that the question tool brought back:", excerpts("tool_text", answer, [800, 3000]), rank);
  }
  return claims;
}

function todoLines(input: JsonObject): string[] {
  const items = asArray(Object.values(input).find(Array.isArray));
  if (!items.length) return [stableStringify(input)];
  return items.map((item) => {
    const { status, content, step, title } = asObject(item);
    return `- [${asString(status) || " "}] ${asString(content ?? step ?? title) || stableStringify(item)}`;
  });
}

// These tools change the list one task at a time, and only the result says which number a new task got.
function taskLines(calls: ToolCall[]): string[] {
  const tasks = new Map<string, { subject: string; status: string }>();
  for (const { part, results } of calls) {
    const { subject, status, taskId } = part.input;
    const id = /create$/i.test(part.tool) ? /#(\w+)/.exec(results[0]?.part.text ?? "")?.[1] : asText(taskId);
    const known = id === undefined ? undefined : tasks.get(id);
    if (id === undefined || !(known || subject)) continue;
    tasks.set(id, {
      subject: asString(subject ?? known?.subject),
      status: asString(status ?? known?.status) || "pending",
    });
  }
  const open = (status: string) => (/completed|deleted/.test(status) ? 0 : 1);
  return [...tasks]
    .sort(([, a], [, b]) => open(b.status) - open(a.status))
    .map(([id, { subject, status }]) => `- [${status}] #${id} ${oneLine(subject, 200)}`);
}
