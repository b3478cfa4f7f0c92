import fc from "fast-check";
import { expect, test } from "vitest";
import { Agent, EAGER } from "../support/agent.ts";
import { bash, output, placeholdersOf, prose, summaryOf, word, write } from "../support/payloads.ts";

async function summarise(...calls) {
  const agent = await Agent.start();
  for (const call of calls) agent.reply({ calls: [call] });
  return summaryOf(await agent.pad(30).compress());
}
const call = (tool, input, result, more = {}) => ({ tool, input, result, ...more });
const chunk = (state, text) =>
  `Chunk ID: 9c41fe\nWall time: 1.2 seconds\nProcess ${state}\nOriginal token count: 9\nOutput:\n${text}`;

/** How each agent reports a command that exited, and one that it stopped. Some say nothing of an exit. */
const HOSTS = {
  claude: {
    exited: (text, code) => ({ result: code ? `Exit code ${code}\n${text}` : text, isError: code > 0 }),
    stopped: (text) => ({ result: `Exit code 143\nCommand timed out after 2m 0s\n${text}`, isError: true }),
  },
  codex: {
    exited: (text, code) => ({ result: chunk(`exited with code ${code}`, text) }),
    stopped: (text) => ({
      result: `Exit code: 124\nWall time: 10 seconds\nOutput:\ncommand timed out after 10007 milliseconds\n${text}`,
    }),
  },
  opencode: {
    exited: (text) => ({ result: text }),
    stopped: (text) => ({ result: `${text}\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>` }),
  },
  pi: {
    exited: (text, code) => ({ result: code ? `${text}\n\nCommand exited with code ${code}` : text }),
    stopped: (text) => ({ result: `${text}\n\nCommand timed out after 30 seconds` }),
  },
  gemini: {
    exited: (text, code) => ({
      result: `Output: ${text}\n${code ? `Exit Code: ${code}\n` : ""}Process Group PGID: 81`,
    }),
    stopped: (text) => ({ result: `Output: ${text}\nSignal: 9\nProcess Group PGID: 81` }),
  },
  copilot: { exited: (text, code) => ({ result: `${text}\n<shellId: 0 completed with exit code ${code}>` }) },
  json: {
    exited: (text, code) => ({ result: JSON.stringify({ output: text, exit_code: code, error: null }) }),
    stopped: (text) => ({ result: JSON.stringify({ stdout: text, exit_code: null, timed_out: true }) }),
  },
  unknown: { exited: (text) => ({ result: text }), stopped: (text) => ({ result: `${text}\n[命令超时，已终止]` }) },
};
const RUNNERS = [
  { command: "go test", part: "ok  \tapp/store\t0.2s", passed: "ok  \tapp/api\t0.1s", failed: "FAIL\tapp/api\t0.1s" },
  {
    command: "pytest",
    part: "tests/test_a.py ....",
    passed: "=== 4 passed in 1s ===",
    failed: "=== 1 failed, 3 passed ===",
  },
  {
    command: "npm test",
    part: "PASS a.test.js",
    passed: "Tests: 4 passed\nTime: 1 s",
    failed: "Tests: 1 failed, 3 passed",
  },
  { command: "cargo build", part: "Compiling app", passed: "Finished dev", failed: "error[E0425]: cannot find value" },
];
const ALARMS = [
  "✗ the export is missing",
  "ERROR disk full",
  "Error: refused",
  "FAIL legacy",
  "Killed",
  '{"exit_code": 1}',
];

const run = fc.record({
  host: fc.constantFrom(...Object.keys(HOSTS)),
  runner: fc.constantFrom(...RUNNERS),
  truth: fc.constantFrom("ok", "failed", "cut off", "crashed", "shown", "reported"),
  alarm: fc.constantFrom(...ALARMS),
  piped: fc.boolean(),
  crlf: fc.boolean(),
});

function act({ host, runner, truth, alarm, piped, crlf }, name) {
  const { exited, stopped = HOSTS.unknown.stopped } = HOSTS[host];
  const text = (...lines) => lines.join("\n").replaceAll("\n", crlf ? "\r\n" : "\n");
  const command = `${runner.command} ${name}${piped ? " | tail" : ""}`;
  if (truth === "reported") return call(piped ? "Task" : "web_fetch", { description: name }, text("Findings:", alarm));
  if (truth === "shown")
    return { ...bash(`${piped ? "docker logs" : "tail"} ${name}`), ...exited(text("started", alarm), 0) };
  if (truth === "cut off") return { ...bash(command), ...stopped(text(runner.part)) };
  const ending = { ok: runner.passed, failed: runner.failed, crashed: "core dumped" }[truth];
  return { ...bash(command), ...exited(text(runner.part, ending), truth === "ok" || piped ? 0 : 1) };
}

test("a verdict on a generated result is the true one or none, and is given where the agent reports it", async () => {
  const runs = fc.sample(run, { seed: 26, numRuns: 300 });
  for (let start = 0; start < runs.length; start += 30) {
    const batch = runs.slice(start, start + 30).map((one, index) => ({ ...one, name: word(start + index) }));
    const lines = (await summarise(...batch.map((one) => act(one, one.name)))).split("\n");
    for (const one of batch) {
      const { truth, host, piped, name } = one;
      const line = lines.find((text) => text.includes(name)) ?? "";
      const verdict = /\[(ok|failed|cut off): /.exec(line)?.[1];
      const expected = { ok: "ok", failed: "failed", "cut off": "cut off", crashed: "failed" }[truth];
      const isReported =
        truth === "failed" ||
        (truth === "cut off" && !/unknown|copilot/.test(host)) ||
        (truth === "ok" && (one.runner.command !== "cargo build" || (!piped && /codex|copilot|json/.test(host))));
      expect(isReported ? [expected] : [expected, undefined], JSON.stringify({ ...one, line })).toContain(verdict);
    }
  }
});

test("a program that printed an error and went on is quoted, and not said to have failed", async () => {
  const summary = await summarise(bash("./sync.sh", "ERROR one row was skipped\nsynced 40 rows"));
  expect(summary).toContain("[printed an error: `./sync.sh` <tool_text>ERROR one row was skipped");
  expect(summary).not.toContain("failed");
});

test("a command that outlasts its call is told by how it ended", async () => {
  const start = (cmd, id) => call("exec_command", { cmd }, chunk(`running with session ID ${id}`, "ok  \tapp/a\t1s"));
  const summary = await summarise(
    start("go test ./a", 501),
    start("go test ./b", 502),
    start("go test ./c", 503),
    call("write_stdin", { session_id: 501 }, chunk("exited with code 0", "ok  \tapp/z\t1s")),
    call("write_stdin", { session_id: 502 }, chunk("exited with code 1", "--- FAIL: TestB")),
  );
  expect(summary.match(/\[\w+:? `go test \S+`|write_stdin/g)).toEqual([
    "[ok: `go test ./a`",
    "[failed: `go test ./b`",
    "[started `go test ./c`",
  ]);
  expect(summary).toMatch(/Calls that failed.*\n- exec_command `go test \.\/b`.*TestB/);
});

test.each([
  [bash("mv notes/a.md notes/b.md archive/", ""), "[moved notes/{a.md,b.md} to archive/]"],
  [call("move_file", { source: "a.md", destination: "b.md" }, "Done."), "[moved a.md to b.md]"],
  [
    call("apply_patch", { input: "*** Begin Patch\n*** Update File: a.md\n*** Move to: b.md\n*** End Patch" }, "ok"),
    "[moved a.md to b.md]",
  ],
  [bash("rm a.md", "rm: cannot remove 'a.md': No such file or directory"), "`rm a.md` <tool_text>rm: cannot"],
  [bash("rm a.md", "rm: impossible de supprimer 'a.md'"), "`rm a.md` <tool_text>rm: impossible"],
  [bash("test -s a.md || rm a.md", ""), "[`rm a.md`]"],
  [bash("rm a.md", "The user refused.", { isError: true }), "[failed: `rm a.md`"],
])("a file is not said to be removed after %j", async (step, expected) => {
  const summary = await summarise(step);
  expect(summary).toContain(expected);
  expect(summary).not.toContain("[removed");
});

test("a file is listed once, by what became of it in the end", async () => {
  const summary = await summarise(
    write("/app/src/a.ts", "a"),
    write("/app/src/b.ts", "b"),
    bash("rm src/a.ts src/c.ts", ""),
    write("/app/src/c.ts", "c"),
    bash("sed -i s/b/d/ src/b.ts", ""),
  );
  expect(summary.match(/\[(?:changed|removed) .*?\]/g)).toEqual([
    "[removed src/a.ts]",
    "[changed /app/src/{b.ts,c.ts}]",
  ]);
});

test.each(["/", "\\"])("a long list of files with %s names whole files, and counts the rest", async (slash) => {
  const paths = Array.from({ length: 28 }, (_, n) => ["docs", word(n).repeat(6), `${word(-n)}.md`].join(slash));
  const [, list, more] = /\[changed (.*) and (\d+) more\]/.exec(
    await summarise(...paths.map((path) => write(path, "a"))),
  );
  expect(list.split(" ")).toEqual(paths.slice(0, paths.length - Number(more)));
});

test("words are dated only if they were seen when they were said", async () => {
  const agent = await Agent.start({ opening: "The plumber comes tomorrow." });
  await agent.send();
  agent.pad(2).say("The roofer comes tomorrow.").pad(2).say("The painter comes tomorrow.").pad(2);
  agent.now = Date.UTC(2026, 5, 15, 9);
  await agent.say("The bins go out tomorrow.").send();
  agent.now += 60_000;
  const headings = summaryOf(await agent.pad(25).compress()).match(/^### .*/gm);
  expect(headings.map((heading) => heading.replace(/^### \S+ | ?r_.*/g, ""))).toEqual([
    "2026-01-01 12:00Z",
    "by 2026-06-15",
    "",
    "2026-06-15 09:00Z",
  ]);
});

async function placeholderOf(step) {
  const agent = await Agent.start({ config: { eviction: { ...EAGER, working_set_tokens: 0 } } });
  return placeholdersOf(
    await agent
      .reply({ calls: [step] })
      .pad(4)
      .send(),
  )[0];
}
const LOG = output("info", 900, "Error: the quota is used up");
const many = (make) => Array.from({ length: 137 }, (_, n) => make(n, word(n)));
const ITEMS = many((n, name) => ({ sku: n, name, status: "packed" }));
const PAGE = prose("page", 40);

test.each([
  [
    "a run that was stopped",
    { ...bash("go test ./..."), ...HOSTS.pi.stopped(output("ok", 900)) },
    /cut off.*\n> Command timed out/,
  ],
  ["a run that goes on", bash("make", chunk("running with session ID 77", output("cc", 900))), /still running, id 77/],
  ["the end of a log", bash("tail -60 tasks/b1.output", LOG), /tokens · session.*\n> .*Error: the quota/],
  [
    "a log read by a tool",
    call(
      "Read",
      { file_path: "a.log" },
      LOG.replace(/^/gm, (_, at) => `${LOG.slice(0, at).split("\n").length}\t`),
    ),
    /> 58 lines … Error: the quota/,
  ],
  [
    "an object",
    call(
      "get_order",
      {},
      JSON.stringify({ trace: "tr_81f3a7c21d0b44e9", order: { items: ITEMS, status: "late", total: 12.5 } }),
    ),
    /> order.status: late, order.total: 12.5, order.items: 137 items/,
  ],
  ["a list", bash("curl localhost/items", JSON.stringify(ITEMS, null, 2)), /> 137 items, \[0\] \{/],
  [
    "a secret in JSON",
    call("get_user", {}, JSON.stringify({ password: "hunter2hunter2", items: ITEMS })),
    /^(?!.*hunter2).*137 items/s,
  ],
  ["a page in Markdown", call("fetch", {}, `Skip\nCookies\nMenu\n# Äpfel schneiden\n${PAGE}`), /> Äpfel schneiden$/m],
  ["a page in plain text", call("fetch", {}, `Skip\nHome | Shop\nPruning apples\n${PAGE}`), /> Pruning apples$/m],
  ["a page in HTML", bash("curl localhost", `<!doctype html>\n<title>Pruning</title>\n${PAGE}`), /> Pruning$/m],
  [
    "CSV",
    call("export", {}, `id,town,due\n${many((n, name) => `${n},"${name}, ${name}",${name}`).join("\r\n")}`),
    /> id,town,due … 137 rows/,
  ],
  [
    "a table that counts its rows",
    bash(
      "psql",
      ` id | town\n---+---\n${many((n, name) => `${n} | ${name.repeat(3)}`).join("\n")}\n(137 Zeilen)\nZeit: 4 ms`,
    ),
    /> id \| town … \(137 Zeilen\)/,
  ],
])("the placeholder of %s says what came back", async (_, step, expected) => {
  expect(await placeholderOf(step)).toMatch(expected);
});

test.each([
  ["Codex's header", (text) => chunk("exited with code 0", text)],
  ["an unknown header", (text) => `Run id: 9c41fe\nTook: 2 s\nOutput:\n${text}`],
  ["JSON", (text) => JSON.stringify({ chunk_id: "9c41fe", exit_code: 0, output: text })],
  [
    "Gemini's notes",
    (text) => `<untrusted_context id="9c41fe">\nOutput: ${text}\nProcess Group PGID: 81\n</untrusted_context>`,
  ],
  ["a reminder", (text) => `${text}\n<system-reminder>\nSee 9c41fe.\n</system-reminder>`],
])("%s around a result is neither its preview nor an anchor", async (_, wrap) => {
  const placeholder = await placeholderOf(bash("./report", wrap(`first\n${output("row", 900, "keepThisName")}\nlast`)));
  expect(placeholder.split("\n").slice(1)).toEqual(["> first … last", "names: keepThisName"]);
});

test.each([
  "exec command rejected by user",
  "Error: The user rejected permission to use this specific tool call.",
  "The user doesn't want to proceed with this tool use.",
  "[Operation Cancelled] Reason: User did not allow tool call",
])("a call that was answered with %j, and no flag, has done nothing", async (refusal) => {
  const summary = await summarise(bash("cd /srv/shop && rm old.ts && mv a.ts b.ts", refusal), {
    ...write("new.ts", "x"),
    result: refusal,
  });
  expect(summary.match(/\[failed: /g)).toHaveLength(2);
  expect(summary).not.toMatch(/\[(?:removed|moved|changed) |shell's folder|being edited/);
});

test.each([
  ["go test ./... | head -2", "ok  \tapp/a\t0.1s\nok  \tapp/b\t0.1s"],
  ["go test ./... | grep ^ok", "ok  \tapp/a\t0.1s"],
  ["rspec", "0 examples, 0 failures, 1 error occurred outside of examples"],
  ["npm test", "1 interrupted\n4 passed (3s)"],
  ["node --test", "# pass 3\n# fail 0\n# cancelled 1"],
  ["cargo test", "test result: ok. 4 passed; 0 failed\nRunning tests/slow.rs\nrunning 3 tests"],
  ["pytest", "!!!!!! KeyboardInterrupt !!!!!!\n=== 5 passed in 3s ==="],
])("`%s` is not ok where only a part of the run is seen to pass", async (command, printed) => {
  expect(await summarise(bash(command, printed))).toContain("[ran `");
});

test("the exit code that ends a log is not that of the command that printed it", async () => {
  expect(await summarise(bash("tail ci.log", "step 4\nProcess exited with code 1"))).not.toContain("failed");
  expect(await summarise(bash("tail ci.log", "tail: 无法打开\nProcess exited with code 1"))).toContain("[failed: ");
});

test("a removal that depends on a test is not reported", async () => {
  const summary = await summarise(bash("[ -f done.txt ] && rm a.ts; rm b.ts", ""));
  expect(summary).toContain("[removed b.ts]");
});

test.each([
  ["the user speaks of its end", (agent) => agent.reply({ text: "Started." }).say("Once b7k2m9 has finished, say so.")],
  ["its file is listed", (agent) => agent.reply({ calls: [bash("ls; npm test", "b7k2m9.output\n1 failed")] })],
  [
    "it prints an exception",
    (agent) =>
      agent.reply({ calls: [call("BashOutput", { bash_id: "b7k2m9" }, "<status>running</status>\nTypeError: no x")] }),
  ],
])("background work still runs after %s", async (_, goOn) => {
  const agent = await Agent.start();
  agent.reply({ calls: [bash("npm run dev", "Command running in background with ID: b7k2m9")] });
  expect(summaryOf(await goOn(agent).pad(30).compress())).toContain("- id b7k2m9: ");
});

test.each([
  call("edit_file", { path: "a.ts" }, "No replacement was performed, old_str `x` did not appear verbatim in a.ts."),
  call("edit_file", { path: "a.ts" }, "Found 3 occurrences of the text in a.ts. The text must be unique."),
  call("edit_file", { path: "a.ts" }, "<tool_use_error>File has not been read yet.</tool_use_error>"),
  call("write_file", { path: "a.ts" }, "EROFS: read-only file system"),
  bash("Remove-Item a.ts", "Remove-Item : Cannot find path 'a.ts' because it does not exist."),
])("a file is not listed after $result", async (refused) => {
  expect(await summarise(refused)).not.toMatch(/\[(?:changed|removed) /);
});

test.each([
  bash("grep fatal app.txt", "fatal: the disk is full"),
  bash("curl https://a.test/log", "starting\nTypeError: no x"),
])("errors that `$input.command` fetched are not its failure", async (fetching) => {
  expect(await summarise(fetching)).not.toContain("failed");
});

test("a `cd` that is sent to the background does not move the shell", async () => {
  const summary = await summarise(bash("cd /srv/api", ""), bash("cd /srv/web && npm run dev &", ""));
  expect(summary).toMatch(/shell's folder.*>cd \/srv\/api</);
});

test("a to-do item goes when it is deleted, and stays open when the call to close it is refused", async () => {
  const summary = await summarise(
    call("add_todo", { title: "Copy" }, "Added #1"),
    call("add_todo", { title: "Verify" }, "Added #2"),
    call("delete_todo", { id: 1 }, "Deleted."),
    call("todowrite", { todos: [] }, "The todowrite tool was called with invalid arguments: todos is empty"),
  );
  expect(summary).toContain("<assistant_text>- [pending] #2 Verify</assistant_text>");
});
