import { SESSION_ID } from "./tenant.ts";

// Each session's originals and passages have ids in ranges of their own, so a search reads only that slice of the index.
// The schema holds a session to them.
export const ORIGINAL_IDS = 2 ** 24;
export const PASSAGE_IDS = 2 ** 26;

/** That an id lies in the range of the session `@session`. */
export const inTheSession = (ids: number): string =>
  `BETWEEN ${SESSION_ID} * ${ids} AND (${SESSION_ID} + 1) * ${ids} - 1`;
