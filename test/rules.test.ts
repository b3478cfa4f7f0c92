import fc from "fast-check";
import { expect, test } from "vitest";
import { Agent } from "./support/agent.ts";
import { bash, handlesIn, word as madeUp, output, png, read, stringsIn, textOf, write } from "./support/payloads.ts";
import { blocksIn } from "./support/reminders.ts";
import { scratchFile } from "./support/scratch-home.ts";
import { ALL_FORMATS, asCached, CONVERSE } from "./support/wires.ts";

// The rules in docs/architecture.md, held over generated sessions. LEANTAIL_RUNS and LEANTAIL_SEED search further.

const MODELS = ["claude-sonnet-4-6", "claude-opus-5-5", "claude-sonnet-5-5", "gpt-5.5"];
const WINDOWS = {
  "claude-sonnet-4-6": 40_000,
  "claude-opus-5-5": 60_000,
  "claude-sonnet-5-5": 1_000_000,
  "gpt-5.5": 400_000,
};
/** What stands for each in Gemini's format. The first gives its calls no ids, and the second is set to bind its thinking. */
const GEMINI_MODELS = ["gemini-2.5-pro", "gemini-4-argon", "gemini-3.8-flash", "gemini-4-neon"];

/** It is long enough to be cached by itself. */
const SYSTEM = "You are a careful coding agent. ".repeat(110);

const call = fc.record({
  kind: fc.constantFrom("bash", "read", "write", "mcp", "failure", "screenshot"),
  tokens: fc.constantFrom(100, 500, 1500, 3000),
  file: fc.nat(3),
});
const turn = fc.record({
  does: fc.constant("turn"),
  calls: fc.array(call, { maxLength: 3 }),
  thinks: fc.boolean(),
  userSpeaks: fc.constantFrom(false, false, true),
  reminder: fc.constantFrom(false, false, false, true),
});
const step = fc.oneof(
  { weight: 14, arbitrary: turn },
  { weight: 4, arbitrary: fc.record({ does: fc.constantFrom("retry", "restart", "compress", "idle") }) },
  { weight: 1, arbitrary: fc.record({ does: fc.constant("fork"), back: fc.integer({ min: 1, max: 8 }) }) },
  { weight: 1, arbitrary: fc.record({ does: fc.constant("switch"), model: fc.constantFrom(...MODELS) }) },
);
const session = fc.record({
  model: fc.constantFrom(...MODELS),
  sessionId: fc.constantFrom(undefined, "labelled"),
  sameIds: fc.boolean(),
  marks: fc.boolean(),
  tail_mode: fc.constantFrom("lean", "legacy"),
  eviction: fc.record({
    timing: fc.constantFrom("priced", "always"),
    protect_last_n: fc.constantFrom(0, 3, 8),
    min_age_turns: fc.constantFrom(0, 2, 6),
  }),
  steps: fc.array(step, { minLength: 15, maxLength: 45, size: "max" }),
});

/** Each payload holds a word of its own, by which a search must find it, and a subject that the user may ask about. */
function callOf({ kind, tokens, file }, word) {
  const subject = `${madeUp(word)} ${madeUp(`${word} too`)} job`;
  const text = output("😀 文字", tokens, `${word}\nThe ${subject} runs at night.`);
  const path = `src/file${file}.ts`;
  const made = {
    bash: bash("ls -R", text),
    read: read(path, text),
    write: write(path, text),
    mcp: { tool: "mcp__docs__fetch", input: { url: "https://example.com" }, result: text },
    failure: bash("npm test", `Exit code 1\n${text}\nFAIL ${path}`, { isError: true }),
    screenshot: bash("screenshot", text, { image: png(800 + file, 600) }),
  }[kind];
  return { ...made, word, subject, original: kind === "write" ? text : made.result };
}

const withoutThinking = (items) =>
  JSON.stringify(items, (key, value) => {
    if (key === "reasoning_content" || key === "thoughtSignature") return undefined;
    return Array.isArray(value)
      ? value.filter((block) => block?.type !== "thinking" && !block?.thought && !block?.reasoningContent)
      : value;
  });

const unmarked = (item) => JSON.parse(asCached([item])[0]);

const signaturesIn = ({ parts }) => parts.map(({ thoughtSignature }) => thoughtSignature);

/** A message of a view as its client sent it, if all that it has gained is a reminder after the user's question. */
function withoutReminder(item, own) {
  const blocks = item.role === "user" ? blocksIn(item).filter(({ cachePoint }) => !cachePoint) : [];
  if (!blocks.at(-2)?.text?.endsWith("?")) return item;
  expect(asCached([{ ...item, [item.parts ? "parts" : "content"]: blocks.slice(0, -1) }])).toEqual(asCached([own]));
  return own;
}

async function checkView(agent, view, { before, newest }) {
  const { request, wire } = agent;
  const history = view.request[wire.key];
  // Rule 1. The request is frozen, and whatever the view points at is stored.
  for (const handle of handlesIn(textOf(view))) await agent.lean.recall({ handle, limit: 1 });
  // Rule 2.
  if (before && view.stats.cut === "none") expect(agent.extends(view, before)).toBe(true);
  // Rule 3 is checked as the view is sent. Rule 4:
  const beside = (given) => ({ ...given, [wire.key]: [], system: unmarked({ content: given.system }) });
  expect(beside(view.request)).toEqual(beside(request));
  if (Array.isArray(request.system)) expect(view.request.system).toMatchObject(request.system);
  if (agent.format === "openai-chat") expect(unmarked(history[0])).toEqual(unmarked(request.messages[0]));
  // The newest turn of a client that sets no marks may gain one.
  const setsNone = agent.format === "openai-chat" || (agent.format === "anthropic" && !agent.client.marks);
  const newestOf = (items) => items.slice(-newest).map((item) => (setsNone ? unmarked(item) : item));
  const own = newestOf(request[wire.key]);
  const sent = newestOf(history).map((item, index) => withoutReminder(item, own[index]));
  expect(withoutThinking(sent)).toBe(withoutThinking(own));
  // The strict provider refuses a signature that has moved. Only a model that binds its thinking may lose one.
  if (agent.format === "gemini" && !agent.hasBound) {
    const replies = history.filter(({ role }) => role === "model").map(signaturesIn);
    const all = request.contents.filter(({ role }) => role === "model").map(signaturesIn);
    expect(replies).toEqual(all.slice(all.length - replies.length));
  }
  // Rule 6.
  const authored = new Set(request[wire.key].flatMap(wire.authored));
  expect(history.flatMap(wire.authored).filter((text) => !authored.has(text))).toEqual([]);
}

async function play(format, { model, sessionId, sameIds, marks, tail_mode, eviction, steps }) {
  const named = (name) => (format === "gemini" ? GEMINI_MODELS[MODELS.indexOf(name)] : name);
  const models = Object.fromEntries(MODELS.map((name) => [named(name), { context_length: WINDOWS[name] }]));
  if (format === "gemini") models[GEMINI_MODELS[1]].binds_thinking = true;
  const config = { compression: { tail_mode }, eviction, models };
  const agent = await Agent.start({
    format,
    model: named(model),
    sessionId,
    client: { marks, system: SYSTEM },
    config,
    store: scratchFile(),
    hasBound: named(model) === GEMINI_MODELS[1],
    fields: { unknown_field: { kept: true } },
  });
  /** The requests along the current branch, each with the last view that was sent for it. */
  const branch = [{ length: agent.items.length, newest: 1, view: await agent.send(), calls: [] }];

  for (const step of steps) {
    if (step.does === "turn") {
      const from = agent.items.length;
      const calls = step.calls.map((one, index) => ({
        ...callOf(one, `needle${agent.serial}x${index}z`),
        ...(sameIds && { id: `call_${index}` }),
      }));
      agent.reply({
        text: `Reply ${agent.serial}.`,
        thinking: step.thinks ? `Thought ${agent.serial}.` : undefined,
        calls,
      });
      // The user asks about what the last view has lost, so that many views have a reminder.
      const shown = textOf(branch.at(-1).view);
      const lost = branch.flatMap((one) => one.calls).findLast(({ subject }) => !shown.includes(subject));
      const asks = lost && agent.serial % 4 ? `When does the ${lost.subject} run?` : undefined;
      if (step.userSpeaks || !calls.length) agent.say(asks ?? `Request ${agent.serial}.`);
      if (step.reminder) agent.items.push(...agent.wire.system(`Reminder ${agent.serial % 2}.`));
      // A client may join messages of one role.
      const newest =
        agent.request[agent.wire.key].length - agent.wire.request(agent.items.slice(0, from))[agent.wire.key].length;
      branch.push({ length: agent.items.length, newest, view: branch.at(-1).view, calls });
    } else if (step.does === "fork") {
      branch.length = Math.max(1, branch.length - step.back);
      agent.items.length = branch.at(-1).length;
    } else if (step.does === "restart") await agent.restart();
    else if (step.does === "idle") agent.now += 3_600_000;
    else if (step.does === "switch") agent.model = named(step.model);
    agent.hasBound ||= agent.model === GEMINI_MODELS[1];

    const head = branch.at(-1);
    const view = await agent.send(step.does === "compress" ? "compress" : "assemble");
    await checkView(agent, view, { before: head.view, newest: head.newest });
    head.view = view;
  }

  // Rule 5.
  const last = branch.at(-1).view;
  for (const { word, original } of branch.flatMap(({ calls }) => calls)) {
    const [hit] = await agent.lean.search({ query: word, sessionId: last.sessionId });
    expect(hit.snippet).toContain(word);
    expect((await agent.lean.recall({ handle: hit.handle, limit: 1e6 })).text).toBe(original);
  }
  expect(stringsIn(last.request).filter((text) => text.startsWith("<history_summary>")).length).toBeLessThan(2);
  // A fault that leantail survives shows only as a warning.
  expect(agent.warnings).toEqual([]);
  await agent.lean.close();
  return agent.views.map(({ stats }) => stats);
}

test.each(ALL_FORMATS)(
  "the rules hold in %s through forks, retries, restarts and model switches",
  { timeout: 900_000 },
  async (format) => {
    const sent = [];
    const property = fc.asyncProperty(session, async (generated) => void sent.push(...(await play(format, generated))));
    await fc.assert(property, {
      seed: Number(process.env.LEANTAIL_SEED ?? 1),
      numRuns: Number(process.env.LEANTAIL_RUNS ?? (format === "gemini" || format === CONVERSE ? 8 : 30)),
    });
    expect(new Set(sent.map(({ cut }) => cut))).toEqual(new Set(["none", "evict", "compact"]));
    expect(sent.filter(({ tokensReminded }) => tokensReminded).length).toBeGreaterThan(sent.length / 10);
  },
);
