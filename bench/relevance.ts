import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { readLogFile } from "../src/agents/logs/read-log.ts";
import { buildRequest } from "../src/agents/logs/recording.ts";
import { CONVENTIONS } from "../src/agents/traits.ts";
import { buildTranscript } from "../src/core/transcript/build-transcript.ts";
import { isRequest, saidBy } from "../src/core/transcript/speaker.ts";
import { estimateTokens } from "../src/core/transcript/tokens.ts";
import { originalsIn } from "../src/core/transcript/transcript.ts";
import { headingFor } from "../src/engine/reminders/write-reminder.ts";
import { codecFor, readRequest } from "../src/formats/index.ts";
import { createLeantail } from "../src/index.ts";
import { round } from "./support.ts";

// How often a reminder comes, and whether it was of use. It plays the calls of each log in which the user speaks, and then
// compacts the session and asks it about subjects that never came up.

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { absent: { type: "string" }, show: { type: "boolean" } },
});
const EVERYDAY = [
  "Which train do I take to the coast on Saturday?",
  "How long does a lasagne need in the oven?",
  "What did the doctor say about my knee?",
  "Who is picking up the children today?",
  "When is the rent due?",
  "What was the name of the wine that we had at the wedding?",
  "Can you suggest a present for my father?",
  "How much did the boiler repair cost?",
  "Where did I put the spare key?",
  "Is the museum open on Mondays?",
  "¿A qué hora sale el vuelo a Madrid?",
  "週末要帶什麼去露營？",
];
const NODS = ["yes", "go on", "ok, do it", "thanks, looks good", "continue", "sí, sigue", "好，繼續"];
const absent = values.absent
  ? readFileSync(values.absent, "utf8")
      .split(/\r?\n/)
      .filter((line) => line.trim())
  : EVERYDAY;

const readBack = (format, request) => buildTranscript(readRequest(format, request, CONVENTIONS)).messages;
const textsIn = (messages) => originalsIn(messages).map(({ part }) => part.text);
/** Names, paths and numbers, and each run of five words. */
function stringsIn(text) {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const names = text.match(/[\w./-]{6,}\w/g)?.filter((name) => /[\d_./]|[a-z][A-Z]/.test(name)) ?? [];
  return new Set([...names, ...words.slice(4).map((_, index) => words.slice(index, index + 5).join(" "))]);
}

const rows = { recorded: [], absent: [], nods: [] };
for (const recording of files.flatMap((file) => [...readLogFile(file, console.warn)])) {
  const { wire: format, calls } = recording;
  const models = Object.fromEntries(calls.map(({ model }) => [model, { context_length: 1_000_000 }]));
  const lean = await createLeantail({ store: ":memory:", config: { models } });
  const send = async (request, now, method = "assemble") => {
    const shown = readBack(format, (await lean[method]({ format, request, sessionId: "log", now })).request);
    const reminder = textsIn(shown.slice(-1)).find((text) => text.startsWith(headingFor(undefined).slice(0, 40)));
    return { reminder, rest: textsIn(shown).filter((text) => text !== reminder) };
  };

  const all = readBack(format, buildRequest(recording));
  const spoken = all.filter(isRequest);
  for (const [index, message] of spoken.entries()) {
    const reply = all.slice(message.index, spoken[index + 1]?.index).filter(({ role }) => role === "assistant");
    const call = calls.find(({ length }) => length >= message.number);
    if (!call || !reply.length) continue;
    const { reminder, rest } = await send(buildRequest(recording, call), call.at);
    const fresh = stringsIn(reminder ?? "");
    for (const text of reminder ? rest : []) for (const known of stringsIn(text)) fresh.delete(known);
    const used = [...stringsIn(textsIn(reply).join("\n"))].some((one) => fresh.has(one));
    rows.recorded.push({ reminder, used });
    if (values.show && reminder)
      console.log(`\n=== ${message.originals.map((one) => saidBy("user", one)).join("\n")}\n${reminder}`);
  }

  const last = buildRequest(recording, calls.at(-1));
  const { historyKey } = codecFor(format);
  await send(last, calls.at(-1).at, "compress");
  for (const [row, texts] of Object.entries({ absent, nods: NODS }))
    for (const text of texts) {
      const said = [
        { role: "assistant", content: "Done." },
        { role: "user", content: text },
      ];
      const items =
        format === "gemini"
          ? said.map(({ role, content }) => ({ role: role === "user" ? role : "model", parts: [{ text: content }] }))
          : said;
      rows[row].push(
        await send({ ...last, [historyKey]: [...last[historyKey], ...items] }, calls.at(-1).at).then(
          ({ reminder }) => ({ reminder }),
        ),
      );
    }
  await lean.close();
}

function summarise(messages) {
  const reminded = messages.filter(({ reminder }) => reminder);
  return {
    messages: messages.length,
    reminded: reminded.length,
    percent: round((100 * reminded.length) / messages.length),
    used: reminded.filter(({ used }) => used).length,
    meanTokens: Math.round(estimateTokens(reminded.map(({ reminder }) => reminder).join("")) / (reminded.length || 1)),
  };
}
console.table(Object.fromEntries(Object.entries(rows).map(([name, messages]) => [name, summarise(messages)])));
