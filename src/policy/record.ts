import type { z } from "zod";
import { parseConfig } from "../config/parse-config.ts";
import type { Config } from "../config/schema.ts";
import { hashOf } from "../transcript/hash.ts";
import type { RecallTools } from "../transcript/pointer.ts";
import { asObject, stableStringify } from "../util/json.ts";
import { clamp } from "../util/lists.ts";
import type { Cut } from "./cut.ts";
import type { offerSchema, rangeSchema, requestRecordSchema } from "./stored-schemas.ts";

/** Messages from the first index up to, but not including, the second. */
export type Range = z.infer<typeof rangeSchema>;

/** The recall tools that the proxy added to a request. */
export type Offer = z.infer<typeof offerSchema>;

/** What a request leaves for those that continue it. This shape is stored. */
export type RequestRecord = z.infer<typeof requestRecordSchema>;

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
