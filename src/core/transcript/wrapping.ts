import { asObject, asString, type JsonObject, tryParse } from "../../base/json.ts";
import type { Conventions } from "./conventions.ts";
import { remember } from "./notes.ts";
import { withoutFileSecrets } from "./secret-files.ts";
import type { Original } from "./transcript.ts";

/** A result, parted into what the tool gave and what the agent's program said around that. */
export interface Unpacked {
  output: string;
  exitCode?: number;
  /** That code stood after the output, where a log's own last line may stand too. */
  exitIsLast?: boolean;
  /** The program's own words for having stopped the call before its end. */
  cutOff?: string;
  /** The id of work that goes on after this result. */
  running?: string;
  /** The folder that the shell is in afterwards. */
  folder?: string;
  /** The program says that it shows only a part of the output. */
  partial?: boolean;
}

/** A closing note is looked for within this many characters of the end, so that a long result costs no more. */
const END_LENGTH = 3000;
const MOST_JSON = 2_000_000;
const MOST_ENVELOPES = 20;
const EXIT_KEY = /^(?:exit_?code|return_?code|exit_?status)$/i;
const CUT_OFF_KEY = /^(?:timed_?out|interrupted|killed|aborted|cancell?ed)$/i;

/** Any other part than a result is all output. What came from a file of secrets is without its values. */
export const unpack = remember(
  (original: Original): Unpacked => {
    const parted = separate(original);
    return { ...parted, output: withoutFileSecrets(parted.output, original) };
  },
  ({ call }) => [call?.notes],
);

function separate({ part, message }: Original): Unpacked {
  if (part.kind !== "result") return { output: part.text };
  const peeled = peel(part.text, message.conventions);
  // Where the exit code is known already, JSON is what the command printed.
  return peeled.exitCode === undefined ? { ...peeled, ...openEnvelopes(peeled.output) } : peeled;
}

/** Takes each known opening and closing off the text, at most once. */
function peel(text: string, { wrappings }: Conventions): Unpacked {
  const found: Unpacked = { output: text };
  const used = new Set<RegExp>();
  const take = (patterns: RegExp[], within: string) => {
    for (const pattern of patterns) {
      const match = used.has(pattern) ? null : pattern.exec(within);
      if (!match) continue;
      used.add(pattern);
      const { exit, cutOff, running, folder, partial } = match.groups ?? {};
      if (exit && found.exitCode === undefined)
        Object.assign(found, { exitCode: Number(exit), exitIsLast: patterns === wrappings.after });
      found.cutOff ??= cutOff;
      found.running ??= running;
      found.folder ??= folder;
      if (partial) found.partial = true;
      return match[0].length;
    }
    return undefined;
  };
  for (let taken = take(wrappings.before, text); taken !== undefined; taken = take(wrappings.before, found.output))
    found.output = found.output.slice(taken);
  for (;;) {
    const rest = found.output.trimEnd();
    const taken = take(wrappings.after, `\n${rest.slice(-END_LENGTH)}`);
    if (taken === undefined) return found;
    found.output = rest.slice(0, Math.max(0, rest.length - taken)).trimEnd();
  }
}

/** Many agents give a command's result as JSON. A script that ran several commands prints one on each line. */
function openEnvelopes(text: string): Unpacked | undefined {
  if (text[0] !== "{" || text.length > MOST_JSON || !/"(?:output|stdout)"/.test(text)) return undefined;
  const whole = tryParse(text);
  const lines = whole ? [] : text.trimEnd().split("\n", MOST_ENVELOPES + 1);
  const values = whole ? [whole] : lines.map((line) => tryParse(line));
  const opened = values.flatMap((value) => openEnvelope(asObject(value)) ?? []);
  if (opened.length < values.length || opened.length > MOST_ENVELOPES) return undefined;
  const telling = opened.find(({ exitCode }) => exitCode !== 0) ?? opened[0];
  return { ...telling, output: opened.map(({ output }) => output).join("\n") };
}

function openEnvelope(envelope: JsonObject): Unpacked | undefined {
  const printed = envelope.output ?? envelope.stdout;
  const fields = Object.entries({ ...asObject(envelope.metadata), ...envelope });
  const exit = fields.find(([key]) => EXIT_KEY.test(key));
  const stop = fields.find(([key, value]) => CUT_OFF_KEY.test(key) && value === true);
  const session = envelope.session_id;
  if (typeof printed !== "string" || !(exit || stop || session)) return undefined;
  const exitCode = typeof exit?.[1] === "number" ? exit[1] : undefined;
  const goesOn = (exitCode === undefined || envelope.pid !== undefined) && /^(?:string|number)$/.test(typeof session);
  return {
    output: [printed, asString(envelope.stderr), asString(envelope.error)].filter(Boolean).join("\n"),
    ...(stop && { cutOff: `${stop[0]}: true` }),
    ...(goesOn && !stop ? { running: String(session) } : { exitCode }),
  };
}
