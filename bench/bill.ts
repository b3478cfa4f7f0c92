import { basename } from "node:path";
import { parseArgs } from "node:util";
import { parseConfig } from "../src/base/config/parse-config.ts";
import { sum } from "../src/base/lists.ts";
import { forEachLog } from "../src/cli/for-each-log.ts";
import { playUntouched, profileFor, startPlay } from "../src/cli/replay/play.ts";
import { playReminders } from "../src/cli/replay/play-reminders.ts";
import { policyPlayers, type Step } from "../src/cli/replay/policy-player.ts";
import { prepareRecording } from "../src/cli/replay/prepare-recording.ts";
import { idleSince } from "../src/core/policy/cache-habits.ts";
import { RECALL_TOOLS_TOKENS } from "../src/core/policy/view-figures.ts";
import { estimateTokens } from "../src/core/transcript/tokens.ts";
import { priceUsage } from "../src/engine/stats/cost.ts";
import { round } from "./support.ts";

// Splits the input bill of recorded sessions by cause. Each figure is a share of what the whole history would have cost.

const CAUSES = {
  fixed: "reads: tools and system prompt",
  conversation: "reads: the summary's conversation",
  summary: "reads: the rest of the summary",
  turns: "reads: turns since the summary",
  first: "writes: first calls",
  added: "writes: new text",
  pause: "writes: after a pause",
  cut: "writes: at cuts",
  recall: "recalls of missing facts",
};
/** The heading of whichever section follows the conversation. */
const AFTER_CONVERSATION = /\n\n## (?:Narrative,|Instructions from|Open state|Anchor index|Recovery)/;

const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { model: { type: "string" }, config: { type: "string", default: "{}" }, each: { type: "boolean" } },
});
if (!files.length) throw new Error("usage: npm run bench:bill -- [--model M] [--config JSON] [--each] LOG...");
const { config } = parseConfig(JSON.parse(values.config));

/** A cache serves a prompt from its start, so the tokens that were read fill its parts in order. */
function splitReads(read, { state, decision }, scale) {
  const summary = decision.layout.compaction?.summary ?? "";
  const conversation = estimateTokens(summary.split(AFTER_CONVERSATION, 1)[0]);
  const sizes = {
    fixed: state.transcript.preamble.tokens * scale + RECALL_TOOLS_TOKENS,
    conversation: conversation * scale,
    summary: (estimateTokens(summary) - conversation) * scale,
    turns: Infinity,
  };
  let left = read;
  return Object.entries(sizes).map(([cause, size]) => {
    const tokens = Math.min(left, size);
    left -= tokens;
    return [cause, tokens];
  });
}

async function splitBill(log, onCall) {
  const recording = prepareRecording(log);
  const cacheWrite = recording.transcript.conversation.cache?.write;
  const priceAt = (usage, index) =>
    priceUsage(usage, { model: recording.calls[index].model, cacheWrite }, config).inputUnits;
  const total = (usages) => usages.map(priceAt).reduce((a, b) => a + b, 0);
  const untouched = playUntouched(recording, config);
  const reminders = playReminders(recording);
  const bill = Object.fromEntries(Object.keys(CAUSES).map((cause) => [cause, 0]));
  let step: Step;
  const player = policyPlayers(recording, config, reminders.remind)((taken) => (step = taken));
  const { playCall, score } = startPlay({ recording, config, player });

  for (const [index, call] of recording.calls.entries()) {
    const { usage, recall } = await playCall(call);
    const model = profileFor(recording, config, call);
    for (const [cause, tokens] of splitReads(usage.cacheReadTokens, step, recording.scale))
      bill[cause] += tokens * model.cacheRead;
    const written = priceAt(usage, index) - usage.cacheReadTokens * model.cacheRead;
    const before = step.state.ancestor?.record;
    const grown = untouched[index].promptTokens - (untouched[index - 1]?.promptTokens ?? 0);
    const isCold = before && (before.model !== call.model || idleSince(before, call.at) > model.cacheTtlMs);
    const added = !before ? 0 : isCold || step.decision.made ? Math.min(written, grown * model.cacheWrite) : written;
    bill.added += added;
    bill[!before ? "first" : isCold ? "pause" : "cut"] += written - added;
    if (recall) bill.recall += priceAt(recall, index);
    onCall();
  }
  await reminders.close();
  const { cuts, factsNeeded, factsInView } = score();
  return { ...bill, whole: total(untouched), cuts, factsNeeded, factsInView };
}

function describe(sessions) {
  const total = (key) => sum(sessions, (session) => session[key]);
  const bill = sum(Object.keys(CAUSES), total);
  return {
    ...Object.fromEntries(Object.entries(CAUSES).map(([key, name]) => [name, round(total(key) / total("whole"), 3)])),
    "the bill": round(bill / total("whole"), 3),
    cuts: total("cuts"),
    "facts in view, %": round((100 * total("factsInView")) / total("factsNeeded"), 2),
  };
}

const sessions = await forEachLog({ files, model: values.model, steps: 1 }, splitBill);
for (const session of values.each ? sessions : [])
  console.log(basename(session.file), JSON.stringify(describe([session])));
console.table(describe(sessions));
