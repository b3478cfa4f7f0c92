import { modelProfile } from "../config/models.ts";
import { findPrices } from "../config/prices.ts";
import type { Config } from "../config/schema.ts";
import { sum } from "../util/lists.ts";
import { lettersKept, sentencesSaid } from "./conversation-kept.ts";
import { lackingIn, queryFor } from "./facts.ts";
import { listPrefixes, Meter, type Prefix, type Tariff, type Totals } from "./meter.ts";
import type { Player } from "./players.ts";
import type { PreparedCall, PreparedRecording } from "./prepare-recording.ts";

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

export const tariffFor = ({ transcript }: PreparedRecording, config: Config, { model }: PreparedCall): Tariff => ({
  ...modelProfile(model, config, transcript.conversation.cache),
  price: (promptTokens) => findPrices(model, config, promptTokens)?.input ?? 0,
});

function meterFor(recording: PreparedRecording, config: Config) {
  const meter = new Meter();
  const lookUpTariff = (call: PreparedCall) => tariffFor(recording, config, call);
  const charge = (call: PreparedCall, prefixes: Prefix[]) =>
    meter.charge({ prefixes, at: call.at, name: call.model, tariff: lookUpTariff(call) });
  return { meter, totals: meter.totals, charge, lookUpTariff };
}

const perfectScore = (recording: PreparedRecording, totals: Totals): Score => {
  const facts = sum(recording.calls, ({ needs }) => needs.length);
  const said = sum(sentencesSaid(recording), ({ length }) => length);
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
export function playUntouched(recording: PreparedRecording, config: Config): Score {
  const { totals, charge } = meterFor(recording, config);
  const prefixes = listPrefixes(recording.transcript, recording.scale);
  for (const call of recording.calls) charge(call, prefixes.slice(0, call.messages + 1));
  return perfectScore(recording, totals);
}

/**
 * Totals what the agent really sent: the same history, less what it dropped wherever its reported prompt size fell.
 * Sizes are estimated in the same way as for the other players, so that an error in the estimate cannot look like a
 * saving.
 */
export function playAsRecorded(recording: PreparedRecording, config: Config): Totals | undefined {
  if (!recording.calls.some(({ promptTokens }) => promptTokens)) return undefined;
  const { totals, charge } = meterFor(recording, config);
  const whole = listPrefixes(recording.transcript, recording.scale);
  let prefixes = whole;
  let reported = 0;
  for (const call of recording.calls) {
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
  recording: PreparedRecording;
  config: Config;
  player: Player;
  onCall?: (promptTokens: number) => void;
  /** For each call, when a ping last renewed its cache. */
  pingedAt?: (number | undefined)[];
}): Promise<Score> {
  const { recording, config, player, onCall, pingedAt = [] } = options;
  const { meter, totals, charge, lookUpTariff } = meterFor(recording, config);
  const score = perfectScore(recording, totals);
  let before: Prefix[] = [];
  for (const [index, call] of recording.calls.entries()) {
    const { prefixes, shown } = await player.send(call);
    const usage = charge(call, prefixes);
    await player.observe?.(usage);
    const pinged = pingedAt[index];
    if (pinged) {
      meter.keepWarm(pinged + lookUpTariff(call).cacheTtlMs);
      await player.notePing?.(pinged);
    }
    if (player.toolTokens) charge(call, [{ key: "tools", tokens: player.toolTokens }]);
    if (prefixes[before.length - 1]?.key !== before.at(-1)?.key) score.cuts++;
    before = prefixes;
    if (call === recording.calls.at(-1)) score.lettersInView = lettersKept(sentencesSaid(recording), shown);

    const lacking = lackingIn(shown, call.needs);
    score.factsInView -= lacking.length;
    const fetched = sum(new Set(lacking.map(({ source }) => source)), ({ tokens }) =>
      Math.min(PAGE_TOKENS, tokens * recording.scale),
    );
    if (lacking.length) meter.chargeRecall({ promptTokens: usage.promptTokens, fetched, tariff: lookUpTariff(call) });
    const sought = player.search && lacking.find(queryFor);
    if (sought) {
      score.searches++;
      if ((await player.search?.(queryFor(sought)))?.includes(sought.fact)) score.searchesThatFound++;
    }
    onCall?.(usage.promptTokens);
  }
  return { ...score, ...totals };
}
