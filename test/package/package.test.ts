import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { commandLine } from "../support/cli.ts";
import { LOGS } from "../support/logs.ts";
import { startProvider } from "../support/provider.ts";
import { serve } from "../support/proxy.ts";
import { scratchFolder } from "../support/scratch-home.ts";

// The tarball, installed outside the checkout. With FROM=git it is the last commit, by a git+file:// URL.

const [checkout, project] = [join(import.meta.dirname, "../.."), scratchFolder()];
const installed = join(project, "node_modules/leantail");
const run = (program, args, options) =>
  execFileSync(program, args, { cwd: project, encoding: "utf8", stdio: "pipe", ...options });
// npm needs the user's own settings, to find the registry.
const npm = (args, cwd = project) =>
  run("npm", [...args, "--no-audit", "--no-fund"], { cwd, env: { ...process.env, HOME: userInfo().homedir } });
const cli = () => commandLine(scratchFolder(), join(project, "node_modules/.bin/leantail"));
let tarball;

beforeAll(() => {
  npm(["pack", "--ignore-scripts", "--pack-destination", project], checkout);
  tarball = join(project, `leantail-${manifest.version}.tgz`);
  writeFileSync(
    join(project, "package.json"),
    JSON.stringify({ type: "module", allowScripts: { "better-sqlite3": true } }),
  );
  if (process.env.FROM === "git") return void npm(["install", `git+file://${checkout}`]);
  // Compiling SQLite again would take minutes, so the checkout's build of it is used.
  npm(["install", "--ignore-scripts", tarball]);
  const addon = "node_modules/better-sqlite3/build/Release";
  mkdirSync(join(project, addon), { recursive: true });
  cpSync(join(checkout, addon, "better_sqlite3.node"), join(project, addon, "better_sqlite3.node"));
}, 900_000);

test("publint finds no fault, and it holds no tests, benchmarks or peers", () => {
  expect(run(join(checkout, "node_modules/.bin/publint"), [tarball, "--strict"])).toContain("All good");
  expect(readdirSync(installed).filter((name) => name !== "node_modules")).toEqual([
    "LICENSE",
    "README.md",
    "dist",
    "package.json",
  ]);
  expect(readdirSync(join(installed, "dist")).filter((name) => /test|bench/.test(name))).toEqual([]);
  expect(
    readdirSync(join(project, "node_modules")).filter((name) => /^(ai|@?langchain|openai|vitest|preact)$/.test(name)),
  ).toEqual([]);
});

test("what is built in is not installed again, and has its licence", () => {
  const licences = readFileSync(join(installed, "dist/licences.txt"), "utf8");
  for (const name of ["zod", "@modelcontextprotocol/server", "@aws-sdk/core", "@pydantic/genai-prices"]) {
    expect(licences).toMatch(new RegExp(`^${name} \\d.*\\n\\n\\s*(The|MIT|Apache) `, "m"));
    expect(existsSync(join(project, "node_modules", name))).toBe(false);
  }
});

test("demo and replay work", async () => {
  const { run: leantail, home } = cli();
  expect(await leantail("demo")).toMatchObject({ code: 0, stdout: expect.stringContaining("[evicted: ") });
  writeFileSync(join(home, "log"), LOGS.codex);
  expect(await leantail("replay", "log", "--html", "report.html")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Wrote"),
  });
});

test("serve has its dashboard", async () => {
  const own = cli();
  const { url } = await serve(own, "--upstream", (await startProvider()).url);
  expect(await (await fetch(url)).text()).toMatch(/<style>.*\.uplot.*<script>.*What the model looked for/s);
  const token = /token=(\w+)/.exec((await own.run("dashboard", "--no-open")).stdout)[1];
  expect(await (await fetch(`${url}/t/${token}/dashboard/api/overview`)).json()).toMatchObject({ sessions: [] });
});

test("each subpath imports, with its types", { timeout: 600_000 }, () => {
  const withVersions = ["ai", "langchain", "@langchain/core", "@types/node"].map(
    (name) => `${name}@${manifest.devDependencies[name]}`,
  );
  npm(["install", "--ignore-scripts", ...withVersions]);
  const source = `
    import { createLeantail, type Stats } from "leantail";
    import { leantail as forAiSdk } from "leantail/ai-sdk";
    import { leantailFetch } from "leantail/fetch";
    import { leantailMiddleware as forLangChain } from "leantail/langchain";
    const options = { store: ":memory:" };
    const lean = await createLeantail(options);
    const view = await lean.assemble({ format: "anthropic", request: { max_tokens: 1, messages: [{ role: "user", content: "Hi" }] } });
    const stats: Stats = await lean.stats();
    // @ts-expect-error: a view keeps the type of its request.
    view.request.unknown;
    // @ts-expect-error: each takes typed options.
    () => forAiSdk({ store: 1 });
    // @ts-expect-error
    () => forLangChain({ store: 1 });
    // @ts-expect-error
    () => leantailFetch({ store: 1 });
    console.log(stats.calls, [forAiSdk, forLangChain, leantailFetch].map((create) => typeof create(options)).join());`;
  writeFileSync(join(project, "use.ts"), source);
  run(join(checkout, "node_modules/.bin/tsc"), [
    "use.ts",
    "--strict",
    "--skipLibCheck",
    "--module",
    "nodenext",
    "--target",
    "es2023",
    "--types",
    "node",
  ]);
  expect(run(process.execPath, ["use.js"])).toBe("1 object,object,function\n");
  expect(Object.keys(manifest.exports)).toEqual([".", "./ai-sdk", "./fetch", "./langchain", "./package.json"]);
});

test("it installs beside AI SDK 7, whose types take the middleware", { timeout: 600_000 }, () => {
  npm(["install", "--ignore-scripts", manifest.devDependencies["ai-7"].replace("npm:", "")]);
  const source = `
    import { wrapLanguageModel } from "ai";
    import { leantail } from "leantail/ai-sdk";
    export const wrap = (model: Parameters<typeof wrapLanguageModel>[0]["model"]) =>
      wrapLanguageModel({ model, middleware: leantail().middleware });`;
  writeFileSync(join(project, "seven.ts"), source);
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2023"];
  run(join(checkout, "node_modules/.bin/tsc"), ["seven.ts", ...flags]);
  expect(JSON.parse(readFileSync(join(project, "node_modules/ai/package.json"), "utf8")).version).toMatch(/^7\./);
});
