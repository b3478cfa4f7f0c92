import { parseConfig } from "../../base/config/parse-config.ts";
import { type Config, configSchema } from "../../base/config/schema.ts";
import { asObject, type JsonObject, stableStringify } from "../../base/json.ts";
import { oncePerObject } from "../../base/once-per-value.ts";
import { hashText } from "../transcript/hash.ts";
import type { RecallTools } from "../transcript/pointer.ts";
import type { RequestRecord } from "./record.ts";

/** What a record says of the settings that its view was made under. */
export type ViewSettings = Pick<RequestRecord, "settings" | "customSettings">;

const DEFAULTS = parseConfig({}).config;

function differingFromDefaults(config: Config, section: "compression" | "eviction"): JsonObject {
  const defaults = asObject(DEFAULTS[section]);
  return Object.fromEntries(
    Object.entries(config[section]).filter(
      ([key, value]) => key !== "timing" && stableStringify(value) !== stableStringify(defaults[key]),
    ),
  );
}

const customSettingsOf = oncePerObject((config: Config) => ({
  compression: differingFromDefaults(config, "compression"),
  eviction: differingFromDefaults(config, "eviction"),
}));

/**
 * Covers what shapes a view: the names of the recall tools, and the settings that differ from the defaults, so that an
 * upgrade which adds or tunes a default makes no cut.
 */
export function describeSettings({ config, tools }: { config: Config; tools?: RecallTools }): ViewSettings {
  const { compression, eviction } = customSettingsOf(config);
  return {
    settings: hashText(stableStringify([compression, eviction, tools])),
    customSettings: Object.keys({ ...compression, ...eviction }).length ? { compression, eviction } : undefined,
  };
}

/** The settings that a record's view was made under. Undefined where it does not hold them, or the recall tools changed. */
export function restoreSettings(
  record: ViewSettings,
  { config, tools }: { config: Config; tools?: RecallTools },
): Config | undefined {
  const { data } = configSchema.safeParse(record.customSettings ?? {});
  const former = data && { ...config, compression: data.compression, eviction: data.eviction };
  return former && describeSettings({ config: former, tools }).settings === record.settings ? former : undefined;
}
