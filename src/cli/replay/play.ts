import { type ModelProfile, modelProfile } from "../../base/config/models.ts";
import type { Config } from "../../base/config/schema.ts";
import { largest, sum } from "../../base/lists.ts";
import { addCosts } from "../../engine/stats/add-stats.ts";
import { type Cost, priceUsage } from "../../engine/stats/cost.ts";
import type { Usage } from "../../formats/codec.ts";
import { lettersKept, sentencesSaid } from "./conversation-kept.ts";
import { lackingIn, type Need, queryFor } from "./facts.ts";
import { listPrefixes, Meter, type OpeningPrefix, type Prefix, toUsage } from "./meter.ts";
import type { Player, Prompt } from "./players.ts";
import type { PreparedCall, PreparedRecording } from "./prepare-recording.ts";

/** The most that a recall of one original is taken to fetch. */
const PAGE_TOKENS = 4000;

export interface Totals {
  /** The cost of the input, net of cache reads and writes, in uncached input tokens. */
  bill: number;
  /** The same at list prices. A model with no known price adds nothing. */
  dollars: number;
  tokensSent: number;
  peakTokens: number;
}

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

/** What one call was charged. */
export interface Charge {
  usage: Usage;
  /** One more round, which reads the prompt from the cache and adds the originals of the facts that it lacked. */
  recall?: Usage;
  factsNeeded: number;
  factsInView: number;
}

export const profileFor = ({ transcript }: PreparedRecording, config: Config, { model }: PreparedCall): ModelProfile =>
  modelProfile(model, config, transcript.conversation.cache);

export const toTotals = ({ inputUnits, dollars, promptTokens }: Cost, usages: Usage[]): Totals => ({
  bill: Math.round(inputUnits),
  dollars,
  tokensSent: promptTokens,
  peakTokens: largest(usages, (usage) => usage.promptTokens),
});

export function meterFor(recording: PreparedRecording, config: Config) {
  const meter = new Meter();
  const charge = (call: PreparedCall, prefixes: Prefix[], opening?: OpeningPrefix[]) => {
    const { cacheTtlMs: ttlMs, longCache } = profileFor(recording, config, call);
    return meter.charge({ prefixes, opening, at: call.at, model: call.model, ttlMs, longMs: longCache?.ttlMs });
  };
  return { meter, charge };
}

/** The score of a player that made no cut, and whose calls were charged so. */
function scoreCharges(
  recording: PreparedRecording,
  config: Config,
  charges: Charge[],
  sentences = sentencesSaid(recording),
): Score {
  const cacheWrite = recording.transcript.conversation.cache?.write;
  const costs = charges.flatMap(({ usage, recall }, index) => {
    const model = recording.calls[index]?.model ?? "";
    return (recall ? [usage, recall] : [usage]).map((one) => priceUsage(one, { model, cacheWrite }, config));
  });
  const said = sum(sentences, ({ length }) => length);
  const prompts = charges.map(({ usage }) => usage);
  return {
    ...toTotals(addCosts(costs), prompts),
    // Policies are compared by the size of their prompts, so a recall counts in the bill alone.
    tokensSent: sum(prompts, ({ promptTokens }) => promptTokens),
    cuts: 0,
    factsNeeded: sum(charges, ({ factsNeeded }) => factsNeeded),
    factsInView: sum(charges, ({ factsInView }) => factsInView),
    searches: 0,
    searchesThatFound: 0,
    lettersSaid: said,
    lettersInView: said,
  };
}

/** The usage of each call with the whole history, even once that no longer fits the window. */
export function playUntouched(recording: PreparedRecording, config: Config): Usage[] {
  const { charge } = meterFor(recording, config);
  const prefixes = listPrefixes(recording.transcript, recording.scale);
  return recording.calls.map((call) => charge(call, prefixes.slice(0, call.messages + 1)));
}

export function scoreUntouched(recording: PreparedRecording, config: Config): Score {
  const charges = playUntouched(recording, config).map((usage, index) => {
    const facts = recording.calls[index]?.needs.length ?? 0;
    return { usage, factsNeeded: facts, factsInView: facts };
  });
  return scoreCharges(recording, config, charges);
}

/** Players that agree on a call share its prompt. */
const lackedBy = new WeakMap<Prompt, Need[]>();

interface PlayOptions {
  recording: PreparedRecording;
  config: Config;
  player: Player;
  /** For each call, when a ping last renewed its cache. */
  pingedAt?: (number | undefined)[];
}

/**
 * Starts to play a session through a player, a call at a time. If a prompt lacks a fact that the recorded reply needed,
 * the call is charged one more round trip, for a recall.
 */
export function startPlay({ recording, config, player, pingedAt = [] }: PlayOptions) {
  const [prompts, tools] = [meterFor(recording, config), meterFor(recording, config)];
  const charges: Charge[] = [];
  const counts = { cuts: 0, searches: 0, searchesThatFound: 0 };
  let last: Prompt | undefined;

  async function playCall(call: PreparedCall): Promise<Charge> {
    const before = last?.prefixes ?? [];
    last = await player.send(call);
    const { prefixes } = last;
    const ofPrompt = prompts.charge(call, prefixes, last.opening);
    await player.observe?.(ofPrompt);
    const ofTools = tools.charge(call, [{ key: "tools", tokens: player.toolTokens ?? 0 }]);
    const usage = toUsage({
      read: ofPrompt.cacheReadTokens + ofTools.cacheReadTokens,
      written: ofPrompt.cacheWriteTokens + ofTools.cacheWriteTokens,
      long: ofPrompt.longWriteTokens,
    });
    const pinged = pingedAt[charges.length];
    if (pinged) {
      for (const { meter } of [prompts, tools]) meter.keepWarm(pinged + profileFor(recording, config, call).cacheTtlMs);
      player.notePing?.(pinged);
    }
    if (prefixes[before.length - 1]?.key !== before.at(-1)?.key) counts.cuts++;

    const lacking = call.needs.length ? (lackedBy.get(last) ?? lackingIn(last.shown, call.needs)) : [];
    lackedBy.set(last, lacking);
    const fetched = sum(new Set(lacking.map(({ source }) => source)), ({ tokens }) =>
      Math.min(PAGE_TOKENS, tokens * recording.scale),
    );
    const sought = player.search && lacking.find(queryFor);
    if (sought) {
      counts.searches++;
      if ((await player.search?.(queryFor(sought)))?.includes(sought.fact)) counts.searchesThatFound++;
    }
    const charge = {
      usage,
      recall: lacking.length ? toUsage({ read: usage.promptTokens, written: fetched }) : undefined,
      factsNeeded: call.needs.length,
      factsInView: call.needs.length - lacking.length,
    };
    charges.push(charge);
    return charge;
  }

  function score(): Score {
    const said = sentencesSaid(recording);
    const lettersInView = lettersKept(said, last?.shown ?? []);
    return { ...scoreCharges(recording, config, charges, said), ...counts, lettersInView };
  }
  return { playCall, score };
}

/** Plays every call through a player, and scores it. */
export async function play(options: PlayOptions & { onCall?: (charge: Charge) => void }): Promise<Score> {
  const { playCall, score } = startPlay(options);
  for (const call of options.recording.calls) {
    const charge = await playCall(call);
    options.onCall?.(charge);
  }
  return score();
}
