import { parseConfig } from "../config/parse-config.ts";
import type { Config } from "../config/schema.ts";
import { hashOf } from "../transcript/hash.ts";
import type { RecallTools } from "../transcript/pointer.ts";
import { asObject, stableStringify } from "../util/json.ts";
import { clamp } from "../util/lists.ts";
import type { Cut } from "./cut.ts";

/** Messages from the first index up to, but not including, the second. */
export type Range = [number, number];

/** The recall tools that the proxy added to a request. */
export interface Offer {
  /** What stands before their names. Unset where it added none. */
  prefix?: string;
  /** The setting was off when the conversation began. */
  off?: boolean;
}

/** What a request leaves for those that continue it. This shape is stored. */
export interface RequestRecord {
  /** The id of the cut that it was sent with. */
  cut?: string;
  at: number;
  /** What dead tokens have cost since the last cut, in uncached input tokens. */
  rent: number;
  /** Reported tokens for each estimated one. */
  calibration: number;
  model: string;
  /** Set where the provider has refused a prompt as too long: the window that the model really has. */
  window?: number;
  preamble: string;
  settings: string;
  offer?: Offer;
  /** Its cut answered a `compress`, whose view the provider may never see. */
  unsent?: true;
  /** The last cut could not get under the threshold. */
  stuck: boolean;
  /** A model that binds thinking has seen this history, so stale thinking stays out for good. */
  bound: boolean;
  /** Where the thinking is that was not produced under the current cut. */
  staleThinking: Range[];
  /** A hash of the newest reply's thinking, which its node does not cover. */
  signature?: string;
}

/** The deepest recorded ancestor of a request. */
export interface Ancestor {
  index: number;
  record: RequestRecord;
  /** Unset where the record names no cut, or one that has been deleted. */
  cut?: Cut;
  /** Different prompts went out from this node, under other cuts or with hidden rounds, so nobody knows which a reply answers. */
  contested: boolean;
}

/** What a provider's refusal has shown to be wrong in a record. */
export type Lesson = Partial<Pick<RequestRecord, "window" | "calibration" | "bound">>;

const DEFAULTS = parseConfig({}).config;

/**
 * Covers what shapes a view: the names of the recall tools, and the settings that differ from the defaults, so that an
 * upgrade which adds or tunes a default makes no cut.
 */
export function settingsFingerprint({ config, tools }: { config: Config; tools?: RecallTools }): string {
  const changed = (section: "compression" | "eviction") =>
    Object.entries(config[section]).filter(
      ([key, value]) =>
        key !== "timing" && stableStringify(value) !== stableStringify(asObject(DEFAULTS[section])[key]),
    );
  return hashOf(
    stableStringify([Object.fromEntries(changed("compression")), Object.fromEntries(changed("eviction")), tools]),
  );
}

// On a short prompt the provider's fixed overhead would swamp the ratio, so it counts for less.
const TRUSTED_TOKENS = 2000;

export function calibrate({ estimated, reported }: { estimated: number; reported: number }): number {
  return clamp(1 + (reported - estimated) / Math.max(estimated, TRUSTED_TOKENS), 0.4, 3);
}
