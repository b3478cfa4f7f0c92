// How figures are written for people, on a terminal and in a page.

const SHORT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const CENTS = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD", signDisplay: "negative" });

/** For example `84.2K`. */
export const short = (count: number): string => SHORT.format(count);

export const money = (dollars: number): string => CENTS.format(dollars);

/** Rounds down, so that 100% is shown only if `part` really is the whole. */
export const percent = (part: number, whole: number): string =>
  whole ? `${(Math.floor((1000 * part) / whole) / 10).toFixed(1)}%` : "-";

/** The percentage saved in going from `before` to `after`. It is negative for a loss. */
export const saving = (before: number, after: number): string =>
  before ? `${Math.round(100 * (1 - after / before)) || 0}%` : "-";

/** A saving or a loss under this share of the bill is written as none. */
export const LEAST_SHARE = 0.0005;

export const isLoss = (share: number): boolean => share <= -LEAST_SHARE;

/** For example `41% less`, or `2% more` for a loss. */
export function lessOrMore(share: number): string {
  const size = Math.abs(100 * share);
  return Math.abs(share) < LEAST_SHARE
    ? "the same"
    : `${size.toFixed(size < 1 ? 1 : 0)}% ${share < 0 ? "more" : "less"}`;
}

export const utc = (at: number): string => new Date(at).toISOString().slice(0, 16).replace("T", " ");
