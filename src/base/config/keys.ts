import { closest } from "fastest-levenshtein";
import * as z from "zod";
import { configSchema } from "./schema.ts";

/** What stands at a key: a section with fixed keys, a map whose keys the user picks, or a value. */
export type KeyShape =
  { kind: "section"; keys: Map<string, KeyShape> } | { kind: "map"; entry: KeyShape } | { kind: "value" };

function readKeyShape(schema: unknown): KeyShape {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) return readKeyShape(schema.unwrap());
  if (schema instanceof z.ZodRecord) return { kind: "map", entry: readKeyShape(schema.valueType) };
  if (!(schema instanceof z.ZodObject) || !Object.keys(schema.shape).length) return { kind: "value" };
  return {
    kind: "section",
    keys: new Map(Object.entries(schema.shape).map(([key, child]) => [key, readKeyShape(child)])),
  };
}

export const CONFIG_SHAPE = readKeyShape(configSchema);

export const nearestKey = (key: string, keys: Map<string, KeyShape>): string => closest(key, [...keys.keys()]);

const HERMES_ONLY = new Set([
  "protect_first_n",
  "max_attempts",
  "abort_on_summary_failure",
  "in_place",
  "context_timeout_seconds",
  "context_total_ceiling_seconds",
  "checkpoint_required",
  "progress_notices",
]);
const HERMES_ONLY_PREFIXES = /^(proactive_prune_|micro_compact|hygiene_|codex_|summary_)/;

/** Keys of a Hermes `config.yaml` that tune machinery which leantail does not have. */
export function isHermesOnly([section, key = "", inner]: string[]): boolean {
  if (section === "auxiliary") return key !== "compression" || inner === "fallback_chain";
  return section === "compression" && (HERMES_ONLY.has(key) || HERMES_ONLY_PREFIXES.test(key));
}

/** Keys whose value is a credential. */
export const isSecretKey = (key: unknown): boolean => key === "api_key" || key === "token_sha256";
