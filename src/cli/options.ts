import { InvalidArgumentError, Option } from "commander";

export const storeOption = (): Option =>
  new Option("--store <file>", "the store (default: leantail.db in LEANTAIL_HOME)");
export const jsonOption = (): Option => new Option("--json", "print JSON, for programs");

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (given: string) => number {
  return (given) => {
    if (/^\d+$/.test(given) && Number(given) >= least && Number(given) <= most) return Number(given);
    const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`It must be a whole number, ${range}.`);
  };
}

/** Commander would take a following flag as the value, so that `--focus --json` printed no JSON. */
export function text(given: string): string {
  if (!given.trim() || /^--\w[\w-]*$/.test(given)) throw new InvalidArgumentError("It needs a value.");
  return given;
}

export const upstreamOption = (): Option =>
  new Option("--upstream <url>", "send every request here: an origin, with an optional path prefix").argParser(
    (given) => {
      if (URL.canParse(given) && /^https?:\/\//.test(given)) return given;
      throw new InvalidArgumentError("It must be an http or https URL.");
    },
  );
