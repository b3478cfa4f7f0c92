import { expect, test } from "vitest";
import { commandsIn, effectOfCommand } from "./shell.ts";
import { filesTouchedBy } from "./touched-files.ts";

test.each([
  ["/usr/bin/grep -r needle src", "looks"],
  ["sed -n 1,20p src/a.ts", "looks"],
  ["find . -name '*.ts'", "looks"],
  ["pytest tests/test_send.py", "checks"],
  ["cargo build --release", "checks"],
  ["make deploy", "acts"],
  ["./scripts/publish-latest.sh", "acts"],
  ["sudo git push origin main", "acts"],
  ["sed -E -i 's/a/b/' src/a.ts", "unknown"],
  ["find . -name '*.tmp' -delete", "unknown"],
])("`%s` %s", (script, effect) => {
  expect(commandsIn(script).map(effectOfCommand)).toEqual([effect]);
});

test.each([
  ["rm -rf build && rm src/a.ts", { removed: ["build/", "src/a.ts"] }],
  ["git rm --cached src/a.ts", {}],
  ["mv src/old src/new", { removed: ["src/old/"] }],
  ["cd /app && git mv a.ts b.ts", { removed: ["/app/a.ts"], changed: ["/app/b.ts"] }],
  ["npx prettier --write src/a.ts", { changed: ["src/a.ts"] }],
  ["git checkout -- src/a.ts", { changed: ["src/a.ts"] }],
  ["git reset --hard HEAD~1", { reset: ["./"] }],
  ["git checkout main", { reset: ["./"] }],
  ["git checkout -b fix", {}],
  ["git stash && npm test; git stash pop", {}],
])("`%s` touches %j", (script, touched) => {
  expect(filesTouchedBy(commandsIn(script))).toEqual({ removed: [], changed: [], reset: [], ...touched });
});
