import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

// The defaults point at the user's home folder, which no test may touch.
const home = mkdtempSync(join(tmpdir(), "leantail-test-"));
process.env.HOME = home;
process.env.LEANTAIL_HOME = join(home, ".leantail");
// A process that is just ending may still write there.
afterAll(() => rm(home, { recursive: true, force: true, maxRetries: 5 }));

// A helper stays loaded from one test file to the next, and each file has a home of its own.
export const scratchFolder = () => mkdtempSync(join(homedir(), "scratch-"));
export const scratchFile = (name = "store.db") => join(scratchFolder(), name);
