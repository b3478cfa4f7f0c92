import { buildRequest, type RecordedCall, type Recording } from "../../agents/logs/recording.ts";
import { CONVENTIONS } from "../../agents/traits.ts";
import { asString } from "../../base/json.ts";
import { clamp, sum } from "../../base/lists.ts";
import { markUnchanging } from "../../base/once-per-value.ts";
import { buildTranscript } from "../../core/transcript/build-transcript.ts";
import { BYTES_PER_TOKEN } from "../../core/transcript/tokens.ts";
import { type Transcript, withTools } from "../../core/transcript/transcript.ts";
import { readRequest } from "../../formats/index.ts";
import { findNeeds, type Need } from "./facts.ts";
import { inferClient } from "./infer-client.ts";
import { listPrefixes } from "./meter.ts";

const FILLER = "The log leaves out the system prompt and the tools. This stands in for them. ";
const LEAST_MEASURED_TOKENS = 2000;

export interface PreparedCall extends RecordedCall {
  /** How many of the transcript's messages the request held. */
  messages: number;
  /** The facts that the reply took from those messages. */
  needs: Need[];
}

/** A recording made ready to play. */
export interface PreparedRecording extends Recording {
  /** The whole history, read once. */
  transcript: Transcript;
  /** The ratio of the provider's token counts to our estimates, as measured on this log. */
  scale: number;
  calls: PreparedCall[];
}

/**
 * Prepares a recording for replay. It calibrates token estimates against the usage in the log. Logs often leave out the
 * system prompt and the tools, so it also adds filler of the size that those must have had.
 */
export function prepareRecording(logged: Recording): PreparedRecording {
  const recording = { ...logged, client: inferClient(logged) };
  for (const item of recording.items) markUnchanging(item);
  const read = (given: Recording) => readRequest(given.wire, buildRequest(given), CONVENTIONS);
  const bare = buildTranscript(read(recording));
  const lengths = recording.calls.map(
    ({ length }) => bare.messages.findLastIndex(({ number }) => number <= length) + 1,
  );
  const needs = findNeeds(bare, lengths);
  const calls = recording.calls.map((call, index) => ({
    ...call,
    messages: lengths[index] ?? 0,
    needs: needs[index] ?? [],
  }));
  const prefixes = listPrefixes(bare, 1);
  const measured = calls
    .filter(({ promptTokens }) => promptTokens)
    .map(({ promptTokens, messages }) => ({ reported: promptTokens, estimated: prefixes[messages]?.tokens ?? 0 }));

  // Where the prompt shrank, the agent compacted, and that step says nothing about the size of a token.
  const steps = measured.flatMap(({ reported, estimated }, index) => {
    const before = measured[index - 1];
    return before && reported > before.reported
      ? [[reported - before.reported, estimated - before.estimated] as const]
      : [];
  });
  const grown = sum(steps, ([, estimated]) => estimated);
  const scale = grown < LEAST_MEASURED_TOKENS ? 1 : clamp(sum(steps, ([reported]) => reported) / grown, 0.5, 2.5);

  const [first] = measured;
  const missing = first ? Math.round(first.reported / scale - first.estimated) : 0;
  if (missing <= 0) return { ...recording, calls, scale, transcript: bare };
  const key = recording.wire === "anthropic" ? "system" : "instructions";
  const prompt = asString(recording.fields[key]) + "".padEnd(missing * BYTES_PER_TOKEN, FILLER);
  const padded = { ...recording, fields: { ...recording.fields, [key]: prompt } };
  const { system, tools, toolNames } = read(padded);
  return { ...padded, calls, scale, transcript: withTools(bare, { system, tools, toolNames }) };
}
