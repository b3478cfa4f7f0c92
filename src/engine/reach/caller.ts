/** The credential of the app itself, and of a caller who has shown a secret that the owner handed out. */
export const OWNER = "owner";

/** Who sends a request. It is worked out once, at the way in. */
export interface Caller {
  /** An end user of the tenant, whose sessions are closed to every other. */
  user?: string;
  label?: string;
  /** The label of the session that started this one as its sub-agent. */
  parent?: string;
  /** `OWNER`, or else a digest of the key that the caller has for its provider. */
  credential: string;
  /** The run that it came under. */
  run?: string;
}

/** The app, through the library or a framework. */
export const appCaller = (label?: string, user?: string): Caller => ({
  label: label === "" ? undefined : (label ?? undefined),
  user,
  credential: OWNER,
});
