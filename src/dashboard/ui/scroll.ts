import { readPlace } from "./place.ts";

// A page's content arrives after the browser would have restored its scroll, so that is done here.

/** The scroll that is waiting for the page to grow tall enough. */
let wanted: number | undefined;
let isRevisit = false;
let shownPage = "";
/** Where the shown page's scroll is kept. The history has moved on before a change of address is announced. */
let storageKey = "";

function remember(): void {
  if (storageKey && wanted === undefined) sessionStorage.setItem(storageKey, String(scrollY));
}

function restore(): void {
  if (wanted === undefined) return;
  scrollTo(0, wanted);
  if (Math.abs(scrollY - wanted) < 2) wanted = undefined;
}

function arrive(): void {
  // A scroll is announced only with the next frame, which may come after the change of page.
  remember();
  const { session, turn, page, listPage, query, follow, file, message } = readPlace();
  const before = shownPage;
  shownPage = JSON.stringify([session, turn, page, listPage, query, follow, file, message]);
  isRevisit = Boolean(history.state?.entry);
  if (!isRevisit) history.replaceState({ ...history.state, entry: Math.random() }, "");
  storageKey = `leantail-scroll ${history.state.entry}`;
  wanted = isRevisit ? Number(sessionStorage.getItem(storageKey)) : before === shownPage ? scrollY : 0;
  sessionStorage.setItem(storageKey, String(wanted));
  // On another page, the one that is leaving is still on the screen. It may be tall enough, and then vanish.
  if (before === shownPage || !wanted) restore();
  else setTimeout(restore, 50);
}

export function keepScroll(): void {
  history.scrollRestoration = "manual";
  new ResizeObserver(restore).observe(document.body);
  addEventListener("hashchange", arrive);
  addEventListener("scroll", remember);
  for (const event of ["wheel", "touchstart", "pointerdown", "keydown"])
    addEventListener(event, () => (wanted = undefined), { passive: true });
  arrive();
}

/** Brings an element into view, unless the user has come back to a scroll of their own. */
export function reveal(element: Element | null | undefined): void {
  if (!isRevisit) element?.scrollIntoView({ block: "center" });
}
