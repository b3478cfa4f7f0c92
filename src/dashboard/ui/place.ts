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
  "folds",
  "open",
  "openIn",
  "openAll",
] as const;
const NUMBERS = ["turn", "chosen", "page", "listPage", "message", "pieceAt", "openAt", "offset"] as const;

/**
 * All that says what is on the screen. It is kept in the address after the `#`, so it also works in a report file. No
 * part of a page keeps such a thing for itself, since Back, a reload and a new tab would lose it.
 *
 * - `agent`, `project`, `sort` and `listPage` are the list's. They go along to every page, for the way back.
 * - `turn` opens that turn's page, at `message`, its `piece` and the match from `pieceAt` on.
 * - `chosen` is the turn that another page has figures for.
 * - `follow` is a handle, or "message" for all of one. `file` follows a file.
 * - `folds` names the parts of the page that the user has unfolded, or folded.
 * - `open` is the handle of the original in the dialog, as session `openIn` has it in message `openAt`, from `offset`.
 */
export type Place = Partial<Record<(typeof TEXTS)[number], string> & Record<(typeof NUMBERS)[number], number>>;

/** The list of all sessions, with no filter. */
export const HOME = "#/";

export function linkTo(given: Place): string {
  const { agent, project, sort, listPage } = readPlace();
  const place = { agent, project, sort, listPage, ...given };
  const pairs = [...TEXTS, ...NUMBERS].flatMap((key) => (place[key] ? [[key, String(place[key])]] : []));
  return `${HOME}${new URLSearchParams(pairs)}`;
}

export function readPlace(): Place {
  const given = new URLSearchParams(location.hash.slice(HOME.length));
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

const announce = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** For a change too small to deserve a press of Back. */
export function replacePlace(place: Place): void {
  history.replaceState(history.state, "", linkTo(place));
  announce();
}

/** Whether a part of the page is unfolded. Its name has no space in it. */
export function foldOf(name: string, startsOpen = false): { isOpen: boolean; toggle(): void } {
  const readToggled = () => new Set(readPlace().folds?.split(" "));
  return {
    isOpen: readToggled().has(name) !== startsOpen,
    toggle() {
      const toggled = readToggled();
      if (!toggled.delete(name)) toggled.add(name);
      replacePlace({ ...readPlace(), folds: [...toggled].join(" ") });
    },
  };
}

const withoutDialog = ({ open, openIn, openAt, openAll, offset, ...page }: Place): Place => page;

/** Opens an original over the present page, or over the dialog that names it. */
export function openOriginal(original: {
  handle: string;
  sessionId?: string;
  message?: number;
  offset?: number;
}): void {
  const { handle: open, sessionId, message: openAt, offset } = original;
  const page = withoutDialog(readPlace());
  const openIn = sessionId === page.session ? undefined : sessionId;
  history.pushState({ isOverLast: true }, "", linkTo({ ...page, open, openIn, openAt, offset }));
  announce();
}

/** To close undoes the opening, so that Back does not lead into the dialog again. One from a link has nothing under it. */
export function closeOriginal(): void {
  if (history.state?.isOverLast) history.back();
  else replacePlace(withoutDialog(readPlace()));
}
