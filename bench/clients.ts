import { basename } from "node:path";
import { parseArgs } from "node:util";
import { claudeTraits } from "../src/agents/claude/traits.ts";
import { readLogFile } from "../src/agents/logs/read-log.ts";
import { buildRequest } from "../src/agents/logs/recording.ts";
import { CONVENTIONS } from "../src/agents/traits.ts";
import { modelProfile } from "../src/base/config/models.ts";
import { listPrefixes } from "../src/cli/replay/meter.ts";
import { prepareRecording } from "../src/cli/replay/prepare-recording.ts";
import { RECALL_TOOLS_TOKENS } from "../src/core/policy/view-figures.ts";
import { hashText } from "../src/core/transcript/hash.ts";
import { estimateTokens } from "../src/core/transcript/tokens.ts";
import { assemble } from "../src/engine/assemble.ts";
import { observeUsage } from "../src/engine/observe.ts";
import { openEngine } from "../src/engine/open-engine.ts";
import { appCaller } from "../src/engine/reach/caller.ts";
import { TOOLS } from "../src/engine/recall/tools.ts";
import { codecFor, readRequest, wireCodecFor } from "../src/formats/index.ts";
import { opaqueText, textsIn, toBlocks } from "../src/formats/shared/content.ts";
import { round } from "./support.ts";

// Plays logs through several kinds of client, directly and through leantail, and compares the input bills.

const MODEL = "claude-sonnet-4-6";
const MINUTE = 60_000;
const COMPACTS_AT = 163_000;
/** A summary is output, which costs this multiple of input. */
const OUTPUT_PRICE = 5;
const SUMMARY = "The agent's own summary of the work so far. ".repeat(270);
const { values, positionals: files } = parseArgs({
  allowPositionals: true,
  options: { clients: { type: "string" }, each: { type: "boolean" } },
});

const keep = (messages, edits = () => []) =>
  messages.map((message, index) => ({ message, edits: edits(message, index), dropThinking: false }));
const startOfLastTurns = (messages, turns) =>
  messages
    .flatMap(({ role }, index) => (role === "assistant" && messages[index - 1]?.role !== role ? [index] : []))
    .at(-turns);

/** Each gives a function from a call's messages, and the size last reported, to the history that the client sends. */
const CLIENTS = {
  plain: () => () => undefined,
  compacts: () => {
    let [from, count] = [0, 0];
    return (messages, { reported, chargeSummary }) => {
      if (reported >= COMPACTS_AT) {
        chargeSummary();
        [from, count] = [startOfLastTurns(messages, 1), count + 1];
      }
      return count ? { opening: [`${count}. ${SUMMARY}`], kept: keep(messages.slice(from)), count } : undefined;
    };
  },
  clears: () => (messages) => {
    const results = messages.flatMap(({ parts }) => parts.filter(({ kind, fixed }) => kind === "result" && !fixed));
    const old = new Set(results.slice(0, -5));
    const blank = ({ parts }) => parts.filter((part) => old.has(part)).map((part) => ({ part, replace: "[cleared]" }));
    return { kept: keep(messages, blank) };
  },
  clock:
    () =>
    (messages, { at }) => ({ opening: [`It is now ${new Date(at).toISOString()}.`], kept: keep(messages) }),
  window: () => (messages) => {
    const [first, from] = [messages.findIndex(({ role }) => role === "assistant"), startOfLastTurns(messages, 30)];
    return from ? { kept: keep([...messages.slice(0, first), ...messages.slice(from)]) } : undefined;
  },
};

/** Which of the recorded calls each client makes. A chat has only the words, and so is given no recall tools. */
const HABITS = {
  "single call": { calls: (calls) => calls.slice(0, 1), isChat: true },
  "long pauses": {
    calls: (calls) => calls.slice(0, 30).map((call, index) => ({ ...call, at: index * 20 * MINUTE })),
    isChat: true,
  },
  "changing prompt": { calls: (calls) => calls.slice(0, 60), line: ({ at }) => `It is now ${at}.` },
  unmarked: { calls: (calls) => calls },
};

function wordsOf({ role, content }) {
  const words = textsIn(content).join("\n").trim();
  return { role, content: words || "Go on." };
}

/** With marks, a prompt hits only where the system prompt or an earlier prompt ended. Otherwise it hits on any message. */
function createCache(kind, { cacheRead, cacheWrite, cacheTtlMs }) {
  const expiry = new Map();
  const cache = { bill: 0, reported: 0 };
  cache.charge = (prefixes, at, extra = 0) => {
    const hit = prefixes.findLast(({ key }) => expiry.get(key) >= at);
    for (const one of kind === "marks" ? [prefixes[0], hit, prefixes.at(-1)] : prefixes)
      expiry.set(one?.key, at + cacheTtlMs);
    const [promptTokens, cacheReadTokens] = [prefixes.at(-1).tokens + extra, hit ? hit.tokens + extra : 0];
    cache.bill += cacheReadTokens * cacheRead + (promptTokens - cacheReadTokens) * cacheWrite;
    cache.reported = promptTokens;
    return { promptTokens, cacheReadTokens, cacheWriteTokens: promptTokens - cacheReadTokens, outputTokens: 0 };
  };
  return cache;
}

async function play(recording, client, kind) {
  const { wire: format, scale } = recording;
  const engine = await openEngine({ store: ":memory:", onWarning() {} }, CONVENTIONS);
  const tariff = modelProfile(MODEL, engine.config, recording.transcript.conversation.cache);
  const prefixesIn = (request) =>
    listPrefixes(engine.reader.buildTranscript(format, readRequest(format, request)), scale);
  const [direct, lean] = [0, 1].map(() => ({ cache: createCache(kind, tariff), edit: CLIENTS[client]() }));
  const result = { cuts: 0, own: 0 };
  for (const call of recording.calls) {
    // These clients set marks, which a log leaves out.
    const whole = { cache_control: { type: "ephemeral" }, ...buildRequest(recording, call), model: MODEL };
    const conversation = readRequest(format, whole);
    const requestFrom = (side) => {
      const { cache, edit, prefixes } = side;
      const chargeSummary = () => {
        cache.charge(prefixes, call.at);
        cache.bill += estimateTokens(SUMMARY) * OUTPUT_PRICE;
      };
      const rewrite = edit(conversation.messages, { at: call.at, reported: cache.reported, chargeSummary });
      side.compactions = rewrite?.count ?? 0;
      return rewrite ? codecFor(format).write(whole, conversation, { opening: [], ...rewrite }) : whole;
    };
    direct.prefixes = prefixesIn(requestFrom(direct));
    direct.cache.charge(direct.prefixes, call.at);

    const known = client === "compacts" ? { agent: "claude", compacts: claudeTraits.compacts } : undefined;
    const request = requestFrom(lean);
    const { view } = await assemble(engine, {
      format,
      request,
      caller: appCaller(),
      now: call.at,
      kind: "main",
      wayIn: "library",
      client: known,
    });
    lean.prefixes = prefixesIn(view.request);
    await observeUsage(engine, { view, usage: lean.cache.charge(lean.prefixes, call.at, RECALL_TOOLS_TOKENS) });
    if (view.stats.cut !== "none") result.cuts++;
  }
  const { length: sessions } = await engine.store.sessions();
  await engine.close();
  return { ...result, sessions, own: lean.compactions, direct: direct.cache.bill, lean: lean.cache.bill };
}

/** Bills each of Anthropic's requests by the marks that it really has, block by block. */
function createMarkedCache({ cacheRead, cacheWrite, cacheTtlMs, longCache }) {
  const entries = new Map();
  const cache = { bill: 0 };
  cache.charge = (request, at) => {
    let [key, tokens] = ["", 0];
    const { blocks, lookBack } = codecFor("anthropic").marker.read(request, "anthropic");
    const ends = blocks.map(({ path, mark }) => {
      const block = path.reduce((value, step) => (typeof step === "number" ? toBlocks(value) : value)[step], request);
      const text = path.length ? opaqueText(block) : "";
      [key, tokens] = [hashText(key + text), tokens + estimateTokens(text)];
      return { key, tokens, mark };
    });
    const isLive = (end) => entries.get(end.key)?.until >= at;
    const hit = ends.findLast(
      (end, index) => isLive(end) && ends.slice(index, index + lookBack).some(({ mark }) => mark),
    );
    const read = hit?.tokens ?? 0;
    const upTo = (wanted) => Math.max(read, ends.findLast(wanted)?.tokens ?? 0);
    const [long, cached] = [upTo(({ mark }) => mark === "long"), upTo(({ mark }) => mark)];
    for (const end of ends.filter((one) => one.mark || one === hit)) {
      const asked = end.mark === "long" && end.tokens > read ? longCache.ttlMs : cacheTtlMs;
      const lifetime = isLive(end) ? entries.get(end.key).lifetime : asked;
      entries.set(end.key, { lifetime, until: at + lifetime });
    }
    cache.bill += read * cacheRead + (long - read) * longCache.write + (cached - long) * cacheWrite + tokens - cached;
    return { promptTokens: tokens, cacheReadTokens: read, cacheWriteTokens: cached - read, outputTokens: 0 };
  };
  return cache;
}

async function playHabit(recording, client, kind) {
  const engine = await openEngine({ store: ":memory:", onWarning() {} }, CONVENTIONS);
  const [direct, lean] = [0, 1].map(() => createMarkedCache(modelProfile(MODEL, engine.config)));
  const { calls, line, isChat } = HABITS[client];
  const mark = kind === "its own marks" && { cache_control: { type: "ephemeral" } };
  const tools = isChat ? undefined : TOOLS.map(wireCodecFor("anthropic").defineTool);
  let cuts = 0;
  for (const call of calls(recording.calls)) {
    const { messages, system: prompt = "You are an agent." } = buildRequest(recording, call);
    const system = [{ type: "text", text: `${line?.(call) ?? ""}${prompt}`, ...mark }];
    const request = { model: MODEL, system, messages: isChat ? messages.map(wordsOf) : messages, ...mark };
    direct.charge(request, call.at);
    const sent = { format: "anthropic", request: { ...request, tools }, caller: appCaller(), now: call.at };
    const { view } = await assemble(engine, { ...sent, kind: "main", wayIn: "library" });
    await observeUsage(engine, { view, usage: lean.charge(view.request, call.at) });
    if (view.stats.cut !== "none") cuts++;
  }
  const { length: sessions } = await engine.store.sessions();
  await engine.close();
  return { cuts, sessions, own: 0, direct: direct.bill, lean: lean.bill };
}

const recordings = files.flatMap((file) =>
  readLogFile(file, console.warn).map((recording) => ({
    name: basename(file),
    recording: prepareRecording(recording),
  })),
);
const rows = {};
for (const client of values.clients?.split(",") ?? Object.keys({ ...CLIENTS, ...HABITS })) {
  const isHabit = client in HABITS;
  const kinds = isHabit ? ["no marks", "its own marks"] : ["marks", "any prefix"];
  for (const kind of client === "unmarked" ? ["no marks"] : kinds) {
    const results = [];
    for (const { name, recording } of recordings) {
      if (isHabit && recording.wire !== "anthropic") continue;
      const result = await (isHabit ? playHabit : play)(recording, client, kind);
      if (values.each)
        console.log(
          client,
          kind,
          name,
          round(result.lean / result.direct, 3),
          `${result.cuts} cuts, ${result.sessions} sessions`,
        );
      results.push(result);
    }
    const total = (key) => results.reduce((sum, result) => sum + result[key], 0);
    rows[`${client}, ${kind}`] = {
      "bill over direct": round(total("lean") / total("direct"), 3),
      "worst session": round(Math.max(...results.map(({ lean, direct }) => lean / direct)), 3),
      cuts: total("cuts"),
      "own compactions": total("own"),
      sessions: total("sessions"),
    };
  }
}
console.table(rows);
