import { call, NeedsToken, report, TOKEN_KEY } from "./api.ts";
import { HOME } from "./place.ts";

const STALE_LINK = "That link has been used already, or is from before leantail last started.";

/** Keeps the token if the server knows it. Otherwise it gives the reason, and any earlier token stays. */
export async function logIn(token: string, refusal = "That token is not known."): Promise<string | undefined> {
  try {
    await call("access", {}, { token });
    localStorage.setItem(TOKEN_KEY, token);
    return undefined;
  } catch (error) {
    return error instanceof NeedsToken || !(error instanceof Error) ? refusal : error.message;
  }
}

export const hasLoggedIn = (): boolean => localStorage.getItem(TOKEN_KEY) !== null;

export const logOut = (): void => localStorage.removeItem(TOKEN_KEY);

/**
 * Logs in with the token or ticket in the page's address, if there is one. It comes after the `#`, a part that browsers
 * never send to a server, and is removed from the address at once.
 */
export function logInByLink(): Promise<string | undefined> | undefined {
  const [, kind, secret = ""] = /^#(token|ticket)=(.+)/.exec(location.hash) ?? [];
  if (!kind || report) return undefined;
  history.replaceState(history.state, "", HOME);
  if (kind === "token") return logIn(secret, STALE_LINK);
  return call<{ token: string }>("token", { ticket: secret }, { method: "POST" }).then(
    ({ token }) => logIn(token, STALE_LINK),
    () => STALE_LINK,
  );
}
