import { closest } from "fastest-levenshtein";
import * as z from "zod";
import { configSchema } from "./schema.ts";

/** What stands at a key: a section with fixed keys, a map whose keys the user picks, or a value. */
export type KeyShape =
  { kind: "section"; keys: Map<string, KeyShape> } | { kind: "map"; entry: KeyShape } | { kind: "value" };

function readKeyShape(schema: unknown): KeyShape {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault || schema instanceof z.ZodOptional)
    return readKeyShape(schema.unwrap());
  if (schema instanceof z.ZodRecord) return { kind: "map", entry: readKeyShape(schema.valueType) };
  if (!(schema instanceof z.ZodObject) || !Object.keys(schema.shape).length) return { kind: "value" };
  return {
    kind: "section",
    keys: new Map(Object.entries(schema.shape).map(([key, child]) => [key, readKeyShape(child)])),
  };
}

export const CONFIG_SHAPE = readKeyShape(configSchema);

const keysIn = (shape?: KeyShape): Map<string, KeyShape> =>
  shape?.kind === "section" ? shape.keys : shape?.kind === "map" ? keysIn(shape.entry) : new Map();
const PROJECT_KEYS = keysIn(keysIn(CONFIG_SHAPE).get("projects"));

export const isSection = (key: string): boolean => keysIn(CONFIG_SHAPE).has(key);

/** Whether a top-level setting describes a model, a server or the store, and so is the same in every folder. */
export const isSameEverywhere = (key: string): boolean => isSection(key) && !PROJECT_KEYS.has(key);

export const describeSameEverywhere = (pattern: string, key: string): string =>
  `projects.${pattern}.${key} cannot differ by folder; a project takes ${[...PROJECT_KEYS.keys()].join(", ")}`;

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
