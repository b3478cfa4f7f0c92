import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

// The defaults point at the user's home folder, which no test may touch.
const home = mkdtempSync(join(tmpdir(), "leantail-test-"));
process.env.HOME = home;
process.env.LEANTAIL_HOME = join(home, ".leantail");
afterAll(() => rmSync(home, { recursive: true, force: true }));

export const scratchFolder = () => mkdtempSync(join(home, "scratch-"));
export const scratchFile = (name = "store.db") => join(scratchFolder(), name);
