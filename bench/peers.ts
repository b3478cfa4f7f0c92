import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { AIMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { pruneMessages } from "ai";
import { ClearToolUsesEdit, countTokensApproximately } from "langchain";
import { parseConfig } from "../src/base/config/parse-config.ts";
import { describeEvaluation } from "../src/cli/describe-evaluation.ts";
import { forEachLog } from "../src/cli/for-each-log.ts";
import { byRule, comparePolicies, evaluate, POLICIES } from "../src/cli/replay/evaluate.ts";
import { promptWith } from "../src/cli/replay/players.ts";
import { originalsIn } from "../src/core/transcript/transcript.ts";
import { chartOf } from "./chart.ts";

// `leantail eval`, with the peers' own code as more players. Each gets the history in its own message shape, and what
// it clears or drops there is then cleared or dropped in the prompt that is billed.

const idOf = (call) => `call_${call.message.index}_${call.part.id}`;

/** The session as a framework holds it: one message for each turn's reply, and one for each result. */
function entriesOf({ transcript }) {
  const entries = [];
  for (const { part, call, message } of originalsIn(transcript.messages)) {
    const at = message.index;
    if (part.kind === "result" && call) entries.push({ at, role: "tool", text: part.text, call });
    else if (message.role !== "assistant") {
      if (part.kind === "text") entries.push({ at, role: "user", text: part.text });
    } else {
      if (entries.at(-1)?.turn !== message.turn)
        entries.push({ at, role: "assistant", turn: message.turn, text: "", calls: [] });
      if (part.kind === "text") entries.at(-1).text += part.text;
      if (part.kind === "call") entries.at(-1).calls.push(call);
    }
  }
  return entries;
}

const langChainMessage = ({ role, text: content, call, calls }) => {
  if (role === "user") return new HumanMessage(content);
  if (role === "tool") return new ToolMessage({ content, tool_call_id: idOf(call), name: call.part.tool });
  return new AIMessage({
    content,
    tool_calls: calls.map((one) => ({ id: idOf(one), name: one.part.tool, args: one.part.input })),
  });
};

/** With its defaults. It edits one lasting list, so what it has cleared stays cleared, which is kindest to its cache. */
function clearToolUses(recording) {
  const [entries, edit, messages] = [entriesOf(recording), new ClearToolUsesEdit(), []];
  return {
    async send(call) {
      messages.push(
        ...entries
          .filter(({ at }) => at < call.messages)
          .slice(messages.length)
          .map(langChainMessage),
      );
      await edit.apply({ messages, countTokens: countTokensApproximately });
      const cleared = new Set(
        messages.filter(({ content }) => content === edit.placeholder).map((message) => message.tool_call_id),
      );
      const gone = originalsIn(recording.transcript.messages).filter((one) => one.call && cleared.has(idOf(one.call)));
      const outputs = gone.filter(({ part }) => part.kind === "result" || part.kind === "media");
      return promptWith(
        recording,
        call,
        new Map(outputs.map(({ part }) => [part, part.kind === "result" ? edit.placeholder : undefined])),
      );
    },
  };
}

const aiSdkMessage = ({ role, text, call, calls }) => {
  const named = (one) => ({ toolCallId: idOf(one), toolName: one.part.tool });
  if (role === "user") return { role, content: text };
  if (role === "tool")
    return { role, content: [{ type: "tool-result", ...named(call), output: { type: "text", value: text } }] };
  return {
    role,
    content: [
      { type: "text", text },
      ...calls.map((one) => ({ type: "tool-call", ...named(one), input: one.part.input })),
    ],
  };
};

/** It prunes nothing by default, so it is tried with a short and a long memory. */
const pruning = (last) => (recording) => {
  const entries = entriesOf(recording);
  return {
    async send(call) {
      const messages = entries.filter(({ at }) => at < call.messages).map(aiSdkMessage);
      const pruned = pruneMessages({ messages, toolCalls: `before-last-${last}-messages` });
      const kept = new Set(pruned.flatMap(({ content }) => content).map((part) => part.toolCallId));
      const gone = originalsIn(recording.transcript.messages).filter((one) => one.call && !kept.has(idOf(one.call)));
      return promptWith(recording, call, new Map(gone.map(({ part }) => [part, undefined])));
    },
  };
};

const policies = {
  ...POLICIES,
  "LangChain ClearToolUsesEdit": byRule(clearToolUses),
  "AI SDK pruneMessages, last 2": byRule(pruning(2)),
  "AI SDK pruneMessages, last 20": byRule(pruning(20)),
};

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { model: { type: "string" }, chart: { type: "string" } },
});
if (!files.length) throw new Error("usage: npm run bench:peers -- [--model M] [--chart FILE.svg] LOG...");
const { config } = parseConfig({});
const sessions = await forEachLog(
  { files, model: values.model, steps: Object.keys(policies).length },
  (recording, onCall) => evaluate({ recording, config, onCall, policies }),
);
console.log(describeEvaluation(sessions));
if (values.chart) writeFileSync(values.chart, chartOf(comparePolicies(sessions)));
