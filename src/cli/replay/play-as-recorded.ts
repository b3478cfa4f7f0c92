import { readReported } from "../../agents/logs/recording.ts";
import type { Config } from "../../base/config/schema.ts";
import { clamp } from "../../base/lists.ts";
import { COMPACTED_SHARE, SUMMARY_TOKENS } from "../../engine/stats/direct-usage.ts";
import type { Usage } from "../../formats/codec.ts";
import { listPrefixes, toUsage } from "./meter.ts";
import { meterFor } from "./play.ts";
import type { PreparedRecording } from "./prepare-recording.ts";

/** One call as the agent made it. */
export interface AsRecorded {
  /** Its input: as the provider reported it, or else modelled. */
  usage: Usage;
  /** The call in which the agent compacted just before. It is taken to have read all of its prompt from the cache. */
  compaction?: Usage;
  /**
   * Corrects the modelled usage of another prompt for this call by what the log shows. Without that, each error of the
   * model, and each miss that the provider or the client caused, would look like a saving. `isCut` says that this
   * prompt does not extend the one before it.
   */
  correct(modelled: Usage, isCut?: boolean): Usage;
}

/** What the agent really sent. Undefined where its log shows neither usage nor a compaction. */
export function playAsRecorded(recording: PreparedRecording, config: Config): AsRecorded[] | undefined {
  if (!recording.calls.some(({ promptTokens, followsCompaction }) => promptTokens || followsCompaction))
    return undefined;
  const { charge } = meterFor(recording, config);
  const whole = listPrefixes(recording.transcript, recording.scale);
  const sizeAt = (messages: number) => whole[messages]?.tokens ?? 0;
  let prefixes = whole;
  let [lastReported, lastSize, lastMessages] = [0, 0, 0];
  return recording.calls.map((call) => {
    const { promptTokens, followsCompaction, messages } = call;
    const hasShrunk = followsCompaction || (promptTokens > 0 && promptTokens < lastReported * COMPACTED_SHARE);
    if (hasShrunk) {
      const size = promptTokens || sizeAt(0) + SUMMARY_TOKENS + sizeAt(messages) - sizeAt(lastMessages);
      const dropped = Math.max(promptTokens ? -Infinity : 0, sizeAt(messages) - size);
      prefixes = whole.map((prefix, index) =>
        index ? { key: `${messages} ${prefix.key}`, tokens: prefix.tokens - dropped } : prefix,
      );
    }
    const modelled = charge(call, prefixes.slice(0, messages + 1));
    const scale = promptTokens && modelled.promptTokens ? promptTokens / modelled.promptTokens : 1;
    const reported = recording.hasOtherCache ? undefined : readReported(call);
    const usage = reported ? { ...reported, outputTokens: 0 } : rescale(modelled, scale);
    const compaction = followsCompaction && lastSize ? toUsage({ read: lastSize, written: 0 }) : undefined;
    [lastReported, lastSize, lastMessages] = [promptTokens || lastReported, usage.promptTokens, messages];
    return {
      usage,
      compaction,
      correct(other, isCut) {
        const scaled = rescale(other, scale);
        if (!reported) return scaled;
        // What the agent lost of the cache by its own compaction says nothing about another prompt.
        const expected = modelled.cacheReadTokens * scale;
        const read = hasShrunk ? scaled.cacheReadTokens : correctRead(scaled, { reported, expected, isCut });
        // Other sessions keep the system prompt in the cache too.
        const fixed = Math.min(reported.cacheReadTokens, sizeAt(0) * scale, scaled.promptTokens);
        return withRead(scaled, Math.max(read, fixed), reported);
      },
    };
  });
}

const rescale = ({ cacheReadTokens, cacheWriteTokens, longWriteTokens = 0 }: Usage, scale: number) =>
  toUsage({ read: cacheReadTokens * scale, written: cacheWriteTokens * scale, long: longWriteTokens * scale });

/** What a prompt would have read, given what the real one read and what the model `expected` it to. */
function correctRead(other: Usage, call: { reported: Usage; expected: number; isCut?: boolean }): number {
  const { reported, expected, isCut } = call;
  const [own, real] = [other.cacheReadTokens, reported.cacheReadTokens];
  // A miss near the start of the real prompt would have hit any other too.
  if (real < expected / 2) return Math.min(own, real);
  if (isCut) return own;
  const missed = reported.promptTokens - real;
  const most = Math.max(own, other.promptTokens - missed);
  // The cache outlived the lifetime that the model gives it.
  if (expected < real / 2) return most;
  return clamp(own + real - expected, 0, most);
}

/** The rest of the prompt is written to the cache, and for the longer lifetime, in the shares that the real one was. */
function withRead({ promptTokens, longWriteTokens: own }: Usage, read: number, reported: Usage): Usage {
  const { cacheWriteTokens: written, longWriteTokens: long } = reported;
  const missed = reported.promptTokens - reported.cacheReadTokens;
  const cacheReadTokens = Math.round(read);
  const cacheWriteTokens = Math.round((promptTokens - cacheReadTokens) * (missed ? written / missed : 1));
  const asReported = long === undefined || !written ? undefined : Math.round((cacheWriteTokens * long) / written);
  const longest = own === undefined ? asReported : Math.min(cacheWriteTokens, Math.max(own, asReported ?? 0));
  return { promptTokens, cacheReadTokens, cacheWriteTokens, longWriteTokens: longest, outputTokens: 0 };
}
