import { expect, test } from "vitest";
import { parseConfig } from "../../src/base/config/parse-config.ts";
import { chooseTarget } from "../../src/cli/live/choose-target.ts";
import { DEEPSEEK } from "../support/dialects.ts";
import { LIVE_MODELS, liveRig } from "../support/live.ts";
import { stringsIn, textOf } from "../support/payloads.ts";
import { KEY } from "../support/proxy.ts";
import { refuseIf } from "../support/strict/refusal.ts";

/** Does as the doctor's prompts ask. It knows the password only from what it is sent. */
const obedient =
  ({ searches = true } = {}) =>
  (call) => {
    const text = textOf(call);
    if (!text.includes("No parts are left")) return { thinking: "Next.", calls: [{ tool: "fetch_report", input: {} }] };
    if (!text.includes("What was it?") || text.includes("Thank you.")) return { thinking: "Done.", text: "done" };
    const [, password] = /lighthouse is ([a-z ]+)/.exec(text) ?? [];
    if (password || !searches) return { thinking: "Say it.", text: password ?? "I do not know." };
    return { thinking: "Search.", calls: [{ tool: "session_search", input: { query: "password lighthouse" } }] };
  };
const refusing = (pattern) => ({
  check: (request) => refuseIf(pattern.test(stringsIn(request.messages).join("\n")), `no, ${KEY}`),
});
const faultsIn = ({ findings }) => findings.filter(({ status }) => status === "fault");

test.each(Object.entries(LIVE_MODELS))("every assumption holds in %s", async (format, model) => {
  const { live, provider } = await liveRig({ script: obedient() });
  const { code, stdout, stderr } = await live("doctor", model, "--yes");
  expect(stderr).toMatch(
    new RegExp(
      `made-up.*To: +${provider.url}.*\\(${format}\\).*${format === "bedrock-converse" ? "AWS_BEARER_TOKEN_BEDROCK" : "_API_KEY"}\\nCost: +about \\$`,
      "s",
    ),
  );
  expect(stdout.match(/^ok +\w+/gm)).toHaveLength(8);
  expect([code, provider.refusals, stdout]).toEqual([0, [], expect.stringContaining("and found the answer")]);
  const sent = provider.received.map(textOf);
  expect([/\[evicted/, /<history_summary>/].map((mark) => sent.some((text) => mark.test(text)))).toEqual([true, true]);
});

test.each([
  ["an eviction", refusing(/\[evicted/), "eviction", "eviction.enabled false"],
  ["a compaction", refusing(/<history_summary>/), "compaction", "compression.enabled false"],
  [
    "thinking after an edit",
    { strictAs: "claude-opus-5-5", model: "claude-sonnet-4-6" },
    "thinking",
    "binds_thinking true",
  ],
  ["a history without thinking", DEEPSEEK, "thinking", "binds_thinking false"],
  ["the cache", { cacheMs: 0 }, "cache", "cache_read_ratio 1"],
  ["usage", { rewrite: ({ usage, ...reply }) => [reply] }, "usage", "compression.threshold"],
  ["the recall tools", { script: obedient({ searches: false }) }, "recall", "eviction.enabled false"],
  ["a hidden round", refusing(/^session_search$/m), "hidden round", "recall.inject false"],
])(
  "a provider that breaks %s is caught, with the setting that avoids it",
  async (_, { model = "claude-opus-5-5", ...broken }, subject, fix) => {
    const { live, provider, cli } = await liveRig({ script: obedient(), ...broken });
    const { code, stdout } = await live("doctor", model, "--yes", "--json");
    const faults = faultsIn(JSON.parse(stdout));
    expect([code, faults]).toEqual([
      1,
      expect.arrayContaining([expect.objectContaining({ subject, fix: expect.stringContaining(fix) })]),
    ]);
    expect(new Set(faults.map((one) => one.fix)).size).toBe(1);
    for (const secret of [KEY, provider.url.slice(7), cli.home]) expect(stdout).not.toContain(secret);

    for (const command of faults[0].fix.split(" && "))
      expect((await cli.run(...command.split(" ").slice(1))).code).toBe(0);
    // No setting can make a provider report its usage.
    const again = JSON.parse((await live("doctor", model, "--yes", "--json")).stdout);
    expect(faultsIn(again).map((one) => one.subject)).toEqual(subject === "usage" ? ["usage"] : []);
  },
);

test("leantail's own cache marks are tried, and a route that refuses them is caught", async () => {
  const { live, provider } = await liveRig({ script: obedient() });
  expect((await live("doctor", "claude-opus-5-5", "--yes")).stdout).toMatch(
    /ok +cache .*no cache marks but leantail's/,
  );
  provider.check = (request) => refuseIf(JSON.stringify(request).includes("cache_control"), "cache_control: unknown");
  const { stdout } = await live("doctor", "claude-opus-5-5", "--yes", "--json");
  expect(faultsIn(JSON.parse(stdout))).toMatchObject([{ fix: expect.stringContaining("cache.marks false") }]);
});

test("a limit on rate is not taken for a missing cache", async () => {
  const { live, provider } = await liveRig({});
  provider.script = (call) => (provider.received.length > 3 ? { status: 429, text: "Slow down." } : obedient()(call));
  const { stdout } = await live("doctor", "claude-opus-5-5", "--yes");
  expect([/cache +the provider answered 429/.test(stdout), stdout.includes("config set")]).toEqual([true, false]);
});

test("it sends nothing without a yes, and stops before its cap", async () => {
  const { live, provider } = await liveRig({ script: obedient() });
  const refused = await live("doctor", "claude-opus-5-5");
  expect([refused.code, refused.stderr, provider.received]).toEqual([1, expect.stringContaining("add --yes"), []]);
  const capped = JSON.parse(
    (await live("doctor", "claude-opus-5-5", "--yes", "--json", "--max-dollars", "0.12")).stdout,
  );
  expect(faultsIn(capped)).toMatchObject([{ subject: "stopped", detail: expect.stringContaining("--max-dollars") }]);
  expect([capped.dollars > 0, capped.dollars < 0.12]).toEqual([true, true]);
});

// This only works out where a request would go. Nothing is sent.
test("a provider's key is never chosen for another provider", () => {
  const choose = (options, env) => chooseTarget(options, parseConfig({}).config, env);
  const openRouter = { model: "z-ai/glm-5.4", upstream: "https://openrouter.ai/api" };
  expect(() => choose(openRouter, { OPENAI_API_KEY: KEY })).toThrow("OPENROUTER_API_KEY is not set");
  for (const upstream of ["https://api.moonshot.ai/v1", "https://gateway.example"])
    expect(() => choose({ model: "kimi-k3", upstream }, { OPENAI_API_KEY: KEY })).toThrow("--key-env");
  expect(choose(openRouter, { OPENROUTER_API_KEY: KEY }).key).toBe(KEY);
  expect(() => choose({ model: "gpt-5.5" }, { OPENAI_API_KEY: "sk-or-dummy" })).toThrow("not sent to OpenAI");
  const gemini = { model: "gemini-4-neon" };
  expect(choose(gemini, { GEMINI_API_KEY: "AIzaDummy" }).url.host).toBe("generativelanguage.googleapis.com");
  for (const model of ["deepseek-chat", "claude-opus-5-5", gemini.model])
    expect(() => choose({ model, keyEnv: "MINE" }, { MINE: KEY })).toThrow("--upstream");
  expect(choose({ ...gemini, upstream: "http://127.0.0.1:1" }, { GEMINI_API_KEY: KEY })).toMatchObject({ key: "" });
  expect(() => choose({ model: "gpt-5.5" }, { OPENAI_API_KEY: "a\nb" })).toThrow("a character that no key has");
});

test.each([
  ["the settings give", { setting: "8192" }],
  ["the server lists", { models: [{ id: "my-model", owned_by: "vllm", max_model_len: 8192 }] }],
])("the checks fit a small window that %s", async (_, { setting, models }) => {
  const { live, cli, provider } = await liveRig({ script: obedient(), window: 8192, models });
  if (setting) await cli.run("config", "set", "models.my-model.context_length", setting);
  const { stdout } = await live("doctor", "my-model", "--yes");
  expect([stdout.match(/^ok +\w+/gm).length, provider.refusals], stdout).toEqual([8, []]);
});
