import { statSync } from "node:fs";
import { isFile } from "../../store/open-store.ts";
import { type Installation, identifyBuild } from "./installation.ts";

/**
 * Gives a check for whether a new process should take over: after an upgrade, or once the store has been deleted, which
 * this one would go on writing to. It is true once for each such change.
 */
export function watchForRestart(build: string | undefined, store: string): (latest: Installation) => boolean {
  let opened: number | undefined;
  let [seen, tried] = [build, build];
  return (latest) => {
    const inode = isFile(store) ? statSync(store, { throwIfNoEntry: false })?.ino : undefined;
    opened ??= inode;
    const files = identifyBuild(latest);
    // An upgrade writes many files, so the new ones must have stood still for one check.
    const [before, now] = [seen, files && files + (inode === opened ? "" : " without its store")];
    seen = now;
    if (!now || now !== before || now === build || now === tried) return false;
    tried = now;
    return true;
  };
}
