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

const touch = (verb, path, more = {}) => ({ verb, path, ...more });

test.each([
  ["rm -rf build && rm src/a.ts", [touch("removed", "build/"), touch("removed", "src/a.ts")]],
  ['rm "old notes.md" café.md', [touch("removed", "old notes.md"), touch("removed", "café.md")]],
  ["Remove-Item C:\\app\\a.ts", [touch("removed", "C:\\app\\a.ts")]],
  ["git rm --cached src/a.ts", []],
  ["git rm -n src/a.ts", [touch("removed", "src/a.ts", { unsure: true })]],
  ["make || rm a.ts", [touch("removed", "a.ts", { unsure: true })]],
  ["if false; then rm a.ts; fi; rm b.ts", [touch("removed", "a.ts", { unsure: true }), touch("removed", "b.ts")]],
  ["mv src/old src/new", [touch("moved", "src/old", { to: "src/new" })]],
  ['mv a.ts "$TARGET"', [touch("moved", "a.ts", { to: "$TARGET" })]],
  ["mv -t old a.ts b.ts", [touch("moved", "a.ts", { to: "old" }), touch("moved", "b.ts", { to: "old" })]],
  ["cd /app && git mv a.ts b.ts", [touch("moved", "/app/a.ts", { to: "/app/b.ts" })]],
  ["npx prettier --write src/a.ts", [touch("changed", "src/a.ts")]],
  ["cat <<EOF > a.py\nrm b.py\nEOF\nrm a.py", [touch("changed", "a.py"), touch("removed", "a.py")]],
  ['echo "a > b.txt" 2> errors.txt', []],
  ["git checkout -- src/a.ts", [touch("changed", "src/a.ts")]],
  ["git reset --hard HEAD~1", [touch("reset", "./")]],
  ["git checkout main", [touch("reset", "./")]],
  ["git checkout -b fix", []],
  ["git stash && npm test; git stash pop", []],
])("`%s` touches %j", (script, touched) => {
  const touches = filesTouchedBy(commandsIn(script));
  expect(touches.map(({ unsure, ...rest }) => ({ ...rest, ...(unsure && { unsure }) }))).toEqual(touched);
});
