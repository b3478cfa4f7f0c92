import { type LogEvent, recordEvents, textBlock } from "../../agents/logs/record-events.ts";
import type { Recording } from "../../agents/logs/recording.ts";
import type { JsonObject } from "../../base/json.ts";
import { type Service, serviceAt, serviceLog, testLog, writeSource } from "./shop.ts";

const MODEL = "claude-sonnet-4-6";
const START = Date.UTC(2026, 0, 12, 9);
const SECONDS_PER_STEP = 12;

/** A sentence that the agent reads once, early on, and the words that someone might later search for. */
export const BURIED = {
  fact: "the nightly export holds the ledger lock from 03:40 for eleven minutes",
  query: "when is the ledger locked",
};

const ASKS = [
  "Our shop keeps money in floats and we lose pennies. Move every service to integer cents, one at a time. Never push to main.",
  "Looks right. Keep the public function names as they are, and go on.",
  "Good. From now on round half to even, as finance does.",
  "Carry on with the next services.",
];

/** One turn: what the agent says, and the call that it makes, with its result. */
interface Step {
  say: string;
  call?: { name: string; input: JsonObject; result: string; isError?: boolean };
}

function migrate(service: Service, index: number): Step[] {
  const { name, path, functions } = service;
  const [first, second] = functions;
  const read = (file: string, text: string) => {
    const result = text
      .split("\n")
      .map((line, at) => `${at + 1}\t${line}`)
      .join("\n");
    return { name: "Read", input: { file_path: file }, result };
  };
  const bash = (command: string, result: string, isError = false) => ({
    name: "Bash",
    input: { command },
    result,
    isError,
  });
  const edit = (old_string: string, new_string: string) => ({
    name: "Edit",
    input: { file_path: path, old_string, new_string },
    result: `The file ${path} has been updated.`,
  });
  const test = `npm test -- ${name}`;
  const repair = [
    { say: "Now the tests.", call: bash(test, testLog(service, second), true) },
    { say: `${second} still rounds twice.`, call: edit(`round(${second}Total, 2)`, `${second}Total`) },
  ];
  return [
    { say: `Next is ${name}.`, call: read(path, writeSource(service)) },
    {
      say: "I'll check what it does in staging.",
      call: bash(`tail -n 90 logs/${name}.log`, serviceLog(service, index === 1 ? BURIED.fact : "")),
    },
    {
      say: `${first} multiplies floats.`,
      call: edit(`const ${first}Total = order.amount * rate;`, `const ${first}Total = scaleCents(order.cents, rate);`),
    },
    ...(index % 3 === 0 ? repair : []),
    { say: "Running its tests.", call: bash(test, testLog(service)) },
    {
      say: "Committing.",
      call: bash(
        `git commit -am "Use cents in ${name}"`,
        `[cents ${service.commit}] Use cents in ${name}\n 1 file changed`,
      ),
    },
  ];
}

/** A made-up coding session. No model wrote it, and it is the same every time. */
export function scriptedSession(turns: number): Recording {
  const events: LogEvent[] = [];
  let at = START;
  let turn = 0;
  const play = ({ say, call }: Step) => {
    if (turn === turns) return;
    const id = `toolu_${++turn}`;
    at += SECONDS_PER_STEP * 1000;
    const blocks = [textBlock(say), ...(call ? [{ type: "tool_use", id, name: call.name, input: call.input }] : [])];
    events.push({ kind: "reply", at, id, model: MODEL, blocks });
    if (call) events.push({ kind: "result", at, id, content: call.result, isError: call.isError ?? false });
  };

  for (let batch = 0; turn < turns; batch++) {
    events.push({ kind: "said", at, blocks: [textBlock(ASKS[batch] ?? ASKS.at(-1))] });
    const indices = Array.from({ length: 8 }, (_, offset) => batch * 8 + offset);
    for (const index of indices) migrate(serviceAt(index), index).forEach(play);
    play({
      say: `These now use integer cents, and their tests pass: ${indices.map((index) => serviceAt(index).name).join(", ")}.`,
    });
  }
  return recordEvents(events, {
    max_tokens: 8192,
    system: "You are a coding agent. Work in small steps and run the tests.",
  });
}
