import { modelProfile } from "../config/models.ts";
import { pricesOf } from "../config/prices.ts";
import type { Config } from "../config/schema.ts";
import { sum } from "../util/lists.ts";
import { lettersKept, sentencesSaid } from "./conversation-kept.ts";
import { lackingIn, queryFor } from "./facts.ts";
import { Meter, type Prefix, prefixesOf, type Tariff, type Totals } from "./meter.ts";
import type { Player } from "./players.ts";
import type { Stage, StagedCall } from "./stage.ts";

/** A prompt under this share of the one before it shows that the agent compacted. */
const COMPACTED_SHARE = 0.9;
/** The most that a recall of one original is taken to fetch. */
const PAGE_TOKENS = 4000;

export interface Score extends Totals {
  /** The number of prompts that changed the previous prompt, rather than only adding to it. */
  cuts: number;
  factsNeeded: number;
  factsInView: number;
  /** One search is tried for each call that lacked a fact. These count the searches, and those that found the fact. */
  searches: number;
  searchesThatFound: number;
  /** How many letters the user and the assistant had written by the last call, and how many its prompt still held. */
  lettersSaid: number;
  lettersInView: number;
}

function meterFor({ transcript }: Stage, config: Config) {
  const meter = new Meter();
  const lookUpTariff = ({ model }: StagedCall): Tariff => ({
    ...modelProfile(model, config, transcript.conversation.cache),
    price: (promptTokens) => pricesOf(model, config, promptTokens)?.input ?? 0,
  });
  const charge = (call: StagedCall, prefixes: Prefix[]) =>
    meter.charge({ prefixes, at: call.at, name: call.model, tariff: lookUpTariff(call) });
  return { meter, totals: meter.totals, charge, lookUpTariff };
}

const perfectScore = (stage: Stage, totals: Totals): Score => {
  const facts = sum(stage.calls, ({ needs }) => needs.length);
  const said = sum(sentencesSaid(stage), ({ length }) => length);
  return {
    ...totals,
    cuts: 0,
    factsNeeded: facts,
    factsInView: facts,
    searches: 0,
    searchesThatFound: 0,
    lettersSaid: said,
    lettersInView: said,
  };
};

/** Scores sending the whole history on every call, even once it no longer fits the window. */
export function playUntouched(stage: Stage, config: Config): Score {
  const { totals, charge } = meterFor(stage, config);
  const prefixes = prefixesOf(stage.transcript, stage.scale);
  for (const call of stage.calls) charge(call, prefixes.slice(0, call.messages + 1));
  return perfectScore(stage, totals);
}

/**
 * Totals what the agent really sent: the same history, less what it dropped wherever its reported prompt size fell.
 * Sizes are estimated in the same way as for the other players, so that an error in the estimate cannot look like a
 * saving.
 */
export function playAsRecorded(stage: Stage, config: Config): Totals | undefined {
  if (!stage.calls.some(({ promptTokens }) => promptTokens)) return undefined;
  const { totals, charge } = meterFor(stage, config);
  const whole = prefixesOf(stage.transcript, stage.scale);
  let prefixes = whole;
  let reported = 0;
  for (const call of stage.calls) {
    if (call.promptTokens && call.promptTokens < reported * COMPACTED_SHARE) {
      const dropped = (whole[call.messages]?.tokens ?? 0) - call.promptTokens;
      prefixes = whole.map((prefix, index) =>
        index ? { key: `${call.messages} ${prefix.key}`, tokens: prefix.tokens - dropped } : prefix,
      );
    }
    reported = call.promptTokens || reported;
    charge(call, prefixes.slice(0, call.messages + 1));
  }
  return totals;
}

/**
 * Plays every call through a player, and scores it. If a prompt lacks a fact that the recorded reply needed, the call
 * is charged one more round trip, for a recall.
 */
export async function play(options: {
  stage: Stage;
  config: Config;
  player: Player;
  onCall?: () => void;
}): Promise<Score> {
  const { stage, config, player, onCall } = options;
  const { meter, totals, charge, lookUpTariff } = meterFor(stage, config);
  const score = perfectScore(stage, totals);
  let before: Prefix[] = [];
  for (const call of stage.calls) {
    const { prefixes, shown } = await player.send(call);
    const usage = charge(call, prefixes);
    if (player.toolTokens) charge(call, [{ key: "tools", tokens: player.toolTokens }]);
    await player.observe?.(usage);
    if (prefixes[before.length - 1]?.key !== before.at(-1)?.key) score.cuts++;
    before = prefixes;
    if (call === stage.calls.at(-1)) score.lettersInView = lettersKept(sentencesSaid(stage), shown);

    const lacking = lackingIn(shown, call.needs);
    score.factsInView -= lacking.length;
    const fetched = sum(new Set(lacking.map(({ source }) => source)), ({ tokens }) =>
      Math.min(PAGE_TOKENS, tokens * stage.scale),
    );
    if (lacking.length) meter.chargeRecall({ promptTokens: usage.promptTokens, fetched, tariff: lookUpTariff(call) });
    const sought = player.search && lacking.find(queryFor);
    if (sought) {
      score.searches++;
      if ((await player.search?.(queryFor(sought)))?.includes(sought.fact)) score.searchesThatFound++;
    }
    onCall?.();
  }
  return { ...score, ...totals };
}
