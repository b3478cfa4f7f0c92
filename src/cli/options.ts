import { InvalidArgumentError, Option } from "commander";
import { WITHOUT_POLICY } from "../agents/run/keep-policy.ts";
import { TENANT_NAME } from "../base/config/schema.ts";

export interface StoreOptions {
  store?: string;
  tenant?: string;
}

export const storeOption = () =>
  new Option(
    "--store <file|url>",
    "a file or a postgres:// URL (default: LEANTAIL_STORE, or leantail.db in LEANTAIL_HOME)",
  );
export const tenantOption = () =>
  new Option("--tenant <name>", "act on the sessions of this token's tenant").argParser(tenantName);
export const sinceOption = () =>
  new Option("--since <when>", "a date such as 2026-03-01, or an age such as 7d, 12h or 30m").argParser(parseSince);
export const jsonOption = () => new Option("--json", "print JSON, for programs");

export function wholeNumber(least: number, most = Number.MAX_SAFE_INTEGER): (given: string) => number {
  return (given) => {
    if (/^\d+$/.test(given) && Number(given) >= least && Number(given) <= most) return Number(given);
    const range = most === Number.MAX_SAFE_INTEGER ? `${least} or more` : `from ${least} to ${most}`;
    throw new InvalidArgumentError(`It must be a whole number, ${range}.`);
  };
}

/**
 * Parses an option's text value, and refuses one that is blank or looks like a flag. Commander would otherwise read
 * `--focus --json` as a focus of "--json".
 */
export function text(given: string): string {
  if (!given.trim() || /^--\w[\w-]*$/.test(given)) throw new InvalidArgumentError("It needs a value.");
  return given;
}

export const upstreamOption = () =>
  new Option("--upstream <url>", "send every request here: an origin, with an optional path prefix").argParser(
    (given) => {
      if (URL.canParse(given) && /^https?:\/\//.test(given)) return given;
      throw new InvalidArgumentError("It must be an http or https URL.");
    },
  );

export function tenantName(given: string): string {
  if (TENANT_NAME.test(given)) return given;
  throw new InvalidArgumentError("It must be at most 64 letters, digits and _@+-, and start with a letter.");
}

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function parseSince(given: string): number {
  const [, count, unit = ""] = /^(\d{1,5})([mhdw])$/.exec(given) ?? [];
  if (count) return Date.now() - Number(count) * (UNIT_MS[unit] ?? 0);
  const [day = ""] = /^\d{4}-\d\d-\d\d/.exec(given) ?? [];
  // Date would read a bare day as UTC, and 31 February as a day in March.
  const at = Date.parse(given === day ? `${day}T00:00` : given);
  if (!Number.isNaN(at) && new Date(day).toJSON()?.startsWith(day)) return at;
  throw new InvalidArgumentError("It must be a date such as 2026-03-01, or an age such as 7d, 12h or 30m.");
}

export const policyOption = (): Option =>
  new Option(WITHOUT_POLICY, "go on although the agent then drops your organisation's remote settings");
