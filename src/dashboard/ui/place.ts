import { useEventValue } from "./hooks.ts";

const TEXTS = [
  "session",
  "tab",
  "query",
  "follow",
  "file",
  "piece",
  "sort",
  "agent",
  "project",
  "open",
  "openIn",
] as const;
const NUMBERS = ["turn", "chosen", "page", "message", "openAt", "offset"] as const;

/**
 * All that says what is on the screen. It is kept in the address after the `#`, so it also works in a report file.
 *
 * - `turn` opens that turn's page, at `message` and its `piece`. `chosen` is the turn that another page has figures for.
 * - `follow` is a handle, or "message" for all of one. `file` follows a file.
 * - `open` is the handle of the original in the dialog, as session `openIn` has it in message `openAt`, from `offset`.
 */
export type Place = Partial<Record<(typeof TEXTS)[number], string> & Record<(typeof NUMBERS)[number], number>>;

export function linkTo(place: Place): string {
  const given = [...TEXTS, ...NUMBERS].flatMap((key) => (place[key] ? [[key, String(place[key])]] : []));
  return `#/${new URLSearchParams(given)}`;
}

export function readPlace(): Place {
  const given = new URLSearchParams(location.hash.slice(2));
  const place: Place = {};
  for (const key of TEXTS) place[key] = given.get(key) || undefined;
  for (const key of NUMBERS) place[key] = Math.max(0, Math.floor(Number(given.get(key)))) || undefined;
  return place;
}

export function usePlace(): Place {
  useEventValue(window, "hashchange", () => location.hash);
  return readPlace();
}

export function go(place: Place): void {
  location.hash = linkTo(place);
}

/** For a change too small to deserve a press of Back. */
export function replacePlace(place: Place): void {
  history.replaceState(history.state, "", linkTo(place));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export const withoutDialog = ({ open, openIn, openAt, offset, ...page }: Place): Place => page;

/** Opens an original over the present page. */
export function openOriginal(original: {
  handle: string;
  sessionId?: string;
  message?: number;
  offset?: number;
}): void {
  const { handle, sessionId, message, offset } = original;
  const place = readPlace();
  go({ ...place, open: handle, openIn: sessionId === place.session ? undefined : sessionId, openAt: message, offset });
}
