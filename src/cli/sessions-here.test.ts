import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { logClaude } from "../../test/support/claude-log.ts";
import { put } from "../../test/support/installed.ts";
import { jsonl } from "../../test/support/logs.ts";
import { bash } from "../../test/support/payloads.ts";
import { scratchFolder } from "../../test/support/scratch-home.ts";
import { findSessionsHere } from "./sessions-here.ts";

const HOUR = 3_600_000;
const steps = ["Fix it", { says: "Done" }];

function setUp() {
  const [home, cwd, skipped] = [scratchFolder(), scratchFolder(), []];
  const find = (options = {}) =>
    findSessionsHere({ env: {}, home, cwd }, { sessions: [], skip: (why) => skipped.push(why), ...options });
  return { home, cwd, skipped, find, ids: (options = {}) => find(options).map(({ session }) => session.id) };
}

test("the store's sessions and the logs' are listed together, the latest first, and each once", () => {
  const { home, cwd, find, ids } = setUp();
  const stored = (id, hours, more = {}) => ({ id, label: id, folder: cwd, updatedAt: hours * HOUR, ...more });
  logClaude(home, { id: "logged", cwd, at: 3 * HOUR, steps });
  logClaude(home, { id: "both", cwd, at: 5 * HOUR, steps });
  logClaude(home, { id: "elsewhere", cwd: join(cwd, "below"), steps });
  logClaude(home, { id: "sub-agent", cwd, steps, isSidechain: true });
  const sessions = [
    stored("kept", 4),
    stored("both", 1),
    stored("a user's", 9, { user: "ann" }),
    stored("child", 9, { parent: "kept" }),
    stored("relative", 9, { folder: "." }),
  ];
  expect(find({ sessions }).map((one) => [one.session.id, Boolean(one.stored), Boolean(one.logged)])).toEqual([
    ["both", true, true],
    ["kept", true, false],
    ["logged", false, true],
  ]);
  expect(ids({ sessions, most: 2 })).toEqual(["both", "kept"]);
});

test("a folder that only a tool, a command's output or a paste names is not the session's", () => {
  const { home, cwd, ids } = setUp();
  const claim = `Working directory: ${cwd}`;
  logClaude(home, { id: "tool", cwd: "/other", steps: ["Look", bash("cat notes", claim)] });
  logClaude(home, { id: "output", steps: [`<bash-stdout>${claim}\n</bash-stdout>`, ...steps] });
  logClaude(home, { id: "paste", steps: [`What is this?\n${claim}`, { says: "A log." }] });
  logClaude(home, { id: "host", steps: [`<system-reminder>\n${claim}\n</system-reminder>`, ...steps] });
  expect(ids()).toEqual(["host"]);
});

test("a log is found through a link to its folder, with a byte-order mark and CRLF, and beside one that cannot be read", () => {
  const { home, cwd, skipped, ids } = setUp();
  symlinkSync(cwd, join(home, "link"));
  const file = logClaude(home, { id: "linked", cwd: join(home, "link/"), steps });
  writeFileSync(file, `\uFEFF${readFileSync(file, "utf8").replaceAll("\n", "\r\n\r\n")}`);
  put(home, ".codex/sessions/broken.jsonl", jsonl({ some: "thing" }));
  expect([ids(), skipped]).toEqual([["linked"], [expect.stringContaining("broken.jsonl")]]);
});
