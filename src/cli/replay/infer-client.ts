import type { RecordedCall, Recording } from "../../agents/logs/recording.ts";
import { type Client, expectCompactionAt } from "../../base/config/compaction-points.ts";
import { LOWEST_POINT } from "../../engine/client-compaction.ts";

/** A last turn can take a prompt past the size at which its agent compacts, but not by more than this. */
const MOST_OVERSHOOT = 1.25;

/** The client with the sizes that a live leantail would have learnt from these calls. */
function withLearnt(client: Client, calls: RecordedCall[]): Client {
  const learnt = new Map<string, number>();
  for (const { model, promptTokens, setsOffCompaction } of calls) {
    if (!setsOffCompaction || !promptTokens) continue;
    const known = learnt.get(model) ?? expectCompactionAt(model, client) ?? Infinity;
    learnt.set(model, Math.min(known, Math.max(LOWEST_POINT, promptTokens)));
  }
  return { ...client, settings: { byModel: Object.fromEntries(learnt) } };
}

/** A log shows neither the agent's settings nor its window. It gets the first guess that none of its prompts rules out. */
export function inferClient({ client, calls }: Recording): Client | undefined {
  if (!client) return undefined;
  const fits = (guess: Client) =>
    calls.every(
      ({ model, promptTokens }) => promptTokens <= MOST_OVERSHOOT * (expectCompactionAt(model, guess) ?? Infinity),
    );
  const guesses = [client, { ...client, longContext: true }].flatMap((one) => [withLearnt(one, calls), one]);
  return guesses.find(fits) ?? { agent: client.agent };
}
