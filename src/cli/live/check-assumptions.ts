import { modelProfile } from "../../base/config/models.ts";
import { parseConfig } from "../../base/config/parse-config.ts";
import type { Config } from "../../base/config/schema.ts";
import { formatCount } from "../../base/text.ts";
import type { Engine } from "../../engine/engine.ts";
import { wireCodecFor } from "../../formats/index.ts";
import type { Finding } from "../doctor/finding.ts";
import type { Attempt, LiveModel } from "./live-model.ts";
import { PASSWORD, Probe, SESSION, type Turn } from "./probe.ts";

/** About what a whole check takes. */
export const SIZE = { calls: 14, promptTokens: 7000, outputTokens: 200 };
export const SUBJECTS = ["request", "usage", "cache", "eviction", "compaction", "thinking", "recall", "hidden round"];
/** Three parts are more than the least that any provider caches. */
const CACHED_PARTS = 3;
const MOST_TRIES = 6;

type Verdict = Omit<Finding, "subject">;
type CutKind = "evict" | "compact";

const set = (key: string, value: unknown) => `leantail config set ${key} ${value}`;
const ok = (detail: string): Verdict => ({ status: "ok", detail });
const skipped = (why: string): Verdict => ({ status: "warning", detail: `not tested, as ${why}` });
const fault = (detail: string, fix: string): Verdict => ({ status: "fault", detail, fix });
const about = (subject: string, verdict: Verdict): Finding => ({ subject, ...verdict });
const refusalIn = (...turns: Turn[]) =>
  turns.flatMap(({ attempts }) => attempts).find(({ error }) => error !== undefined);

/** Settings under which a history of a few turns can be cut, and is cut only when a check asks. */
function smallSettings({ models, recall, cache }: Config, evicts: boolean): Config {
  const compression = { enabled: false, tail_mode: "legacy", threshold_tokens: 30_000, target_ratio: 0.1 };
  const eviction = { enabled: evicts, protect_last_n: 2, min_age_turns: 1, working_set_tokens: 0 };
  // A reminder would hand the model what the check of recall needs it to look up.
  return { ...parseConfig({ compression, eviction }).config, models, cache, recall: { ...recall, remind_tokens: 0 } };
}

/** Checks what leantail assumes of a provider, in one scripted conversation. It yields a finding for each subject that it reaches. */
export async function* checkAssumptions(live: LiveModel, engine: Engine): AsyncGenerator<Finding> {
  const { config } = engine;
  const { model, format } = live.target;
  const ofModel = (key: string, value: unknown) => set(`models.${model}.${key}`, value);
  const probe = new Probe(live, engine);
  engine.config = smallSettings(config, false);

  function refused({ status, body, error }: Attempt, otherwise: string): Verdict {
    const refusal = wireCodecFor(format).endpoint.readRefusal(body, status);
    const detail = `the provider answered ${status}: ${error}`;
    if (status === 429 || status >= 500) return fault(detail, "try again later; no setting is at fault");
    if (refusal?.of === "marks") return fault(detail, set("cache.marks", false));
    if (refusal?.of === "thinking") return fault(detail, ofModel("binds_thinking", true));
    if (refusal?.of === "missing thinking") return fault(detail, ofModel("binds_thinking", false));
    if (refusal?.of !== "length") return fault(detail, otherwise);
    const isInForce = (refusal.window ?? 0) >= modelProfile(model, config).contextLength;
    return fault(
      detail,
      isInForce
        ? "give the server a larger window, which these checks need"
        : ofModel("context_length", refusal.window ?? "TOKENS"),
    );
  }

  /** Goes on until the model is in a tool loop, with this many parts read. */
  async function readUpTo(parts: number): Promise<Turn[]> {
    const turns: Turn[] = [];
    while ((probe.parts < parts || !probe.isInLoop) && turns.length < MOST_TRIES && !refusalIn(...turns))
      turns.push(await probe.turn());
    return turns;
  }

  async function checkCache(): Promise<Verdict> {
    if (config.models[model]?.cache_read_ratio === 1) return skipped("your settings say that there is no cache");
    const isOurs = config.cache.marks && modelProfile(model, config).needsCacheMarks;
    const marks = isOurs ? ", with no cache marks but leantail's" : "";
    // Some providers take a moment to build a cache, so there are several chances.
    for (let tries = 0; tries < 3; tries++) {
      const turn = await probe.turn();
      const refusal = refusalIn(turn);
      if (refusal) return refused(refusal, "check --model, --format and --upstream");
      const { promptTokens = 0, cacheReadTokens = 0 } = turn.attempts[0]?.usage ?? {};
      if (cacheReadTokens > promptTokens / 3)
        return ok(
          `between cuts, ${formatCount(cacheReadTokens)} of ${formatCount(promptTokens)} tokens came from the cache${marks}`,
        );
    }
    if (config.models[model]?.self_hosted) return skipped("the server reports no use of its cache, though it has one");
    const fix = `${ofModel("cache_read_ratio", 1)} && ${ofModel("cache_write_ratio", 1)}`;
    return fault(`a prompt that extends the one before missed the cache three times${marks}`, fix);
  }

  async function cutNow(kind: CutKind): Promise<Turn> {
    engine.config = smallSettings(config, kind === "evict");
    if (kind === "compact") await engine.store.flagCompress({ sessionId: SESSION });
    return probe.turn();
  }

  async function checkCut(kind: CutKind): Promise<Verdict> {
    const section = kind === "evict" ? "eviction" : "compression";
    if (!config[section].enabled) return skipped(`${section}.enabled is false`);
    await readUpTo(CACHED_PARTS + 1);
    const turn = await cutNow(kind);
    // The next request holds thinking that was produced under the view.
    const refusal = refusalIn(turn) ?? refusalIn(await probe.turn());
    if (refusal) {
      engine.config = smallSettings(config, false);
      return refused(refusal, set(`${section}.enabled`, false));
    }
    return turn.cut === kind
      ? ok("a view is accepted, in the middle of a tool loop")
      : skipped("there was too little to cut");
  }

  const opening = await readUpTo(CACHED_PARTS);
  const first = refusalIn(...opening);
  if (first) return yield about("request", refused(first, "check --model, --format, --upstream and the key"));
  if (probe.parts < CACHED_PARTS)
    return yield about(
      "request",
      fault("the model does not call tools", "check --model: an agent needs one that does"),
    );
  yield about("request", ok("the model answers, and calls a tool"));

  const reported = opening.at(-1)?.attempts[0]?.usage.promptTokens;
  const unread = "no usage can be read, so sizes stay estimates and there is no bill";
  if (reported) yield about("usage", ok(`the provider counts ${formatCount(reported)} tokens in the prompt`));
  else yield about("usage", fault(unread, set("compression.threshold", 0.35)));
  yield about("cache", reported ? await checkCache() : skipped("no usage can be read"));
  const eviction = await checkCut("evict");
  yield about("eviction", eviction);
  const compaction = await checkCut("compact");
  yield about("compaction", compaction);
  const broke = [eviction, compaction].find(({ fix }) => fix?.includes("binds_thinking"));
  const accepted = [eviction, compaction].some(({ status }) => status === "ok");
  const untested = skipped(probe.hasThought ? "no view was accepted" : "the model's replies held none");
  const withThinking =
    probe.hasThought && accepted ? ok("those views were cut from a history with thinking") : untested;
  yield about("thinking", broke ?? withThinking);

  if (!accepted || !config.recall.inject)
    return yield about("recall", skipped(accepted ? "recall.inject is false" : "no view was accepted"));
  if (!config.eviction.enabled && !config.compression.early)
    return yield about("recall", skipped("your settings cut only at the threshold"));
  if (compaction.status !== "ok") await cutNow("evict");
  probe.hasMoreParts = false;
  for (let tries = 0; probe.isInLoop && tries < 3; tries++) await probe.turn();
  const answer = await probe.turn("Part 1 gave the password of the lighthouse. What was it? Look it up if you must.");
  if (!answer.recalls) {
    const fix = `${set("eviction.enabled", false)} && ${set("compression.early", false)}`;
    const refusal = refusalIn(answer);
    const why = "the model did not call the recall tools for text that had left its view";
    return yield about("recall", refusal ? refused(refusal, set("recall.inject", false)) : fault(why, fix));
  }
  const found = answer.text?.toLowerCase().includes(PASSWORD) ? ", and found the answer" : "";
  yield about("recall", ok(`the model called the recall tools${found}`));
  const refusal = refusalIn(answer) ?? refusalIn(await probe.turn("Thank you. Say only: done."));
  if (refusal) yield about("hidden round", refused(refusal, set("recall.inject", false)));
  else yield about("hidden round", ok("it is accepted, and so is the next request with it"));
}
