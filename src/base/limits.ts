import { LeantailError } from "./errors.ts";
import { CLOSE_LIST, CLOSE_MAP, COMMA, endOfString, OPEN_LIST, OPEN_MAP, QUOTE } from "./json-ends.ts";
import { formatCount } from "./text.ts";

export interface Limit {
  most: number;
  /** What a refusal says, with `%` for the limit. */
  says: string;
  unit?: number;
  /** It is a limit on a body's bytes, for which HTTP has a status of its own. */
  onBytes?: boolean;
}

/** Each is far above what agents send. Past one, a request is refused before it can use up the time or the memory. */
export const LIMITS = {
  text: { most: 128 * 2 ** 20, unit: 2 ** 20, onBytes: true, says: "the body holds more than % MB of text" },
  // A little under the longest string that Node can hold.
  message: { most: 500 * 2 ** 20, unit: 2 ** 20, onBytes: true, says: "one message is larger than % MB" },
  depth: { most: 200, says: "the JSON is nested more than % levels deep" },
  values: { most: 3_000_000, says: "the JSON holds more than % values" },
  messages: { most: 100_000, says: "the request has more than % messages" },
  parts: { most: 5000, says: "a message has more than % parts" },
  file: { most: 500 * 2 ** 20, unit: 2 ** 20, says: "it holds more than % MB" },
  query: { most: 100_000, says: "the query is longer than % characters" },
} satisfies Record<string, Limit>;

export const bodyLimit = ({ body_mb }: { body_mb: number }): Limit => ({
  most: body_mb * 2 ** 20,
  unit: 2 ** 20,
  onBytes: true,
  says: `the body is larger than % MB; to go on, run "leantail config set limits.body_mb ${body_mb * 2}", or start a new conversation`,
});

export class LimitError extends LeantailError {
  readonly limit: Limit;

  constructor(limit: Limit) {
    super("invalid_input", limit.says.replace("%", formatCount(limit.most / (limit.unit ?? 1))));
    this.limit = limit;
  }
}

export function refusePast(limit: Limit, amount: number): void {
  if (amount > limit.most) throw new LimitError(limit);
}

/**
 * Refuses JSON that is too deep or has too many values, without parsing it: a few megabytes of either take gigabytes.
 * Gives the number of values. `levelsAbove` is how deep this text stands in a larger one.
 */
export function checkJson(source: string, levelsAbove = 0): number {
  let [depth, values] = [levelsAbove, 0];
  for (let at = 0; at < source.length; at++) {
    const code = source.charCodeAt(at);
    if (code === QUOTE) at = endOfString(source, at);
    else if (code === CLOSE_LIST || code === CLOSE_MAP) depth--;
    else if (code === COMMA) refusePast(LIMITS.values, ++values);
    else if (code === OPEN_LIST || code === OPEN_MAP) {
      refusePast(LIMITS.depth, ++depth);
      refusePast(LIMITS.values, ++values);
    }
  }
  return values;
}
