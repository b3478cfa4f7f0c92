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
  /** Prompts that do not extend the one before. */
  cuts: number;
  factsNeeded: number;
  factsInView: number;
  /** Searches for a missing fact, one for each call that lacked any, and those that brought it back. */
  searches: number;
  searchesThatFound: number;
  /** What the user and the assistant had said by the last call, and what of it that call still held, in letters. */
  lettersSaid: number;
  lettersInView: number;
}

function meterFor({ transcript }: Stage, config: Config) {
  const meter = new Meter();
  const tariffOf = ({ model }: StagedCall): Tariff => ({
    ...modelProfile(model, config, transcript.conversation.cache),
    price: (promptTokens) => pricesOf(model, config, promptTokens)?.input ?? 0,
  });
  const charge = (call: StagedCall, prefixes: Prefix[]) =>
    meter.charge({ prefixes, at: call.at, name: call.model, tariff: tariffOf(call) });
  return { meter, totals: meter.totals, charge, tariffOf };
}

const perfect = (stage: Stage, totals: Totals): Score => {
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

/** The whole history on every call, however far past the window it grows. */
export function playUntouched(stage: Stage, config: Config): Score {
  const { totals, charge } = meterFor(stage, config);
  const prefixes = prefixesOf(stage.transcript, stage.scale);
  for (const call of stage.calls) charge(call, prefixes.slice(0, call.messages + 1));
  return perfect(stage, totals);
}

/**
 * What the agent really sent: the same history, less what it dropped wherever its reported prompt fell. Sizes are
 * estimated as for the other players, so that the error of the estimate does not pass for a saving.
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

/** Every call through a player. A call whose prompt lacks a fact that its reply needed pays for one more round trip. */
export async function play(options: {
  stage: Stage;
  config: Config;
  player: Player;
  onCall?: () => void;
}): Promise<Score> {
  const { stage, config, player, onCall } = options;
  const { meter, totals, charge, tariffOf } = meterFor(stage, config);
  const score = perfect(stage, totals);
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
    if (lacking.length) meter.chargeRecall({ promptTokens: usage.promptTokens, fetched, tariff: tariffOf(call) });
    const sought = player.search && lacking.find(queryFor);
    if (sought) {
      score.searches++;
      if ((await player.search?.(queryFor(sought)))?.includes(sought.fact)) score.searchesThatFound++;
    }
    onCall?.();
  }
  return { ...score, ...totals };
}
