import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import { commandLine } from "../support/cli.ts";
import { answers, serviceOf } from "../support/installed.ts";
import { LOGS } from "../support/logs.ts";
import { PATHS, startProvider } from "../support/provider.ts";
import { history, listening, post, serve } from "../support/proxy.ts";
import { scratchFolder } from "../support/scratch-home.ts";
import { followRecipe } from "./follow-recipe.ts";

// The package, installed outside the checkout with its install scripts: from a tarball of this build, and from the last commit.

const checkout = join(import.meta.dirname, "../..");
const [project, fromGit, prebuilds] = [scratchFolder(), scratchFolder(), scratchFolder()];
const tarball = join(project, `leantail-${manifest.version}.tgz`);
const SOURCES = [
  { name: "a tarball", spec: tarball, folder: project },
  { name: "a git URL", spec: `git+${pathToFileURL(checkout)}`, folder: fromGit },
];
const run = (program, args, options) =>
  execFileSync(program, args, { cwd: project, encoding: "utf8", stdio: "pipe", ...options });
// npm needs the user's own settings, to find the registry.
const env = { ...process.env, HOME: userInfo().homedir, npm_config_better_sqlite3_local_prebuilds: prebuilds };
const npm = (args, cwd = project) => run("npm", [...args, "--no-audit", "--no-fund"], { cwd, env });

beforeAll(() => {
  // Compiling SQLite would take minutes each time, so its install script is offered the checkout's build as a prebuilt one.
  const sqlite = join(checkout, "node_modules/better-sqlite3");
  const { version } = JSON.parse(readFileSync(join(sqlite, "package.json"), "utf8"));
  const prebuilt = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  run("tar", ["-czf", join(prebuilds, prebuilt), "build/Release/better_sqlite3.node"], { cwd: sqlite });
  const app = { type: "module", allowScripts: { "better-sqlite3": true }, overrides: { "better-sqlite3": version } };
  npm(["pack", "--ignore-scripts", "--pack-destination", project], checkout);
  for (const { spec, folder } of SOURCES) {
    writeFileSync(join(folder, "package.json"), JSON.stringify(app));
    npm(["install", spec], folder);
  }
}, 900_000);

test("publint finds no fault", () => {
  expect(run(join(checkout, "node_modules/.bin/publint"), [tarball, "--strict"])).toContain("All good");
});

test("the container's recipe gives a gateway that is healthy, takes a token, and stops on SIGTERM", {
  timeout: 900_000,
}, async () => {
  const { folder, ENTRYPOINT, CMD, HEALTHCHECK, EXPOSE } = followRecipe(checkout, {
    shell: (command, cwd) => run("sh", ["-c", command], { cwd, env }),
    // The stage that builds takes long, and the install from a git URL has just done the same.
    given: process.env.LONG ? {} : { build: checkout },
  });
  const cli = commandLine(scratchFolder(), join(folder, ENTRYPOINT[1]));
  const token = (await cli.run("token", "add", "ann")).stdout.trim();
  const onLoopback = ["--host", "127.0.0.1", "--require-token", "--port", "0"];
  const { url, child, exited } = await listening(cli, ...CMD, ...onLoopback, "--upstream", (await startProvider()).url)
    .ready;
  const [program, ...args] = HEALTHCHECK.map((word) => word.replace(`http://127.0.0.1:${EXPOSE}`, url));
  expect(args.join()).toContain(url);
  run(program, args);
  expect((await post(`${url}/t/${token}${PATHS.anthropic}`, history("anthropic", 2))).status).toBe(200);
  expect(await cli.json("sessions", "--tenant", "ann")).toHaveLength(1);
  child.kill("SIGTERM");
  expect(await exited).toEqual([0, null]);
  expect(() => run(program, args)).toThrow();

  const { services } = parse(readFileSync(join(checkout, "compose.yaml"), "utf8"), { merge: true });
  const replicas = Object.values(services).filter(({ build }) => build);
  expect(replicas.map(({ ports }) => ports[0].split(":").at(-1))).toEqual([EXPOSE, EXPOSE]);
});

describe.each(SOURCES)("from $name", ({ folder }) => {
  const installed = join(folder, "node_modules/leantail");
  const cli = () => commandLine(scratchFolder(), join(folder, "node_modules/.bin/leantail"));

  test("it holds no tests, benchmarks or peers", () => {
    expect(readdirSync(installed).filter((name) => name !== "node_modules")).toEqual([
      "LICENSE",
      "README.md",
      "dist",
      "package.json",
    ]);
    expect(readdirSync(join(installed, "dist")).filter((name) => /test|bench/.test(name))).toEqual([]);
    expect(
      readdirSync(join(folder, "node_modules")).filter((name) => /^(ai|@?langchain|openai|vitest|preact)$/.test(name)),
    ).toEqual([]);
  });

  test("what is built in is not installed again, and has its licence", () => {
    const licences = readFileSync(join(installed, "dist/licences.txt"), "utf8");
    for (const name of ["zod", "ajv", "@modelcontextprotocol/server", "@aws-sdk/core", "@pydantic/genai-prices"]) {
      expect(licences).toMatch(new RegExp(`^${name} \\(.*\\n\\n\\s*(The|MIT|Apache) `, "m"));
      expect(existsSync(join(folder, "node_modules", name))).toBe(false);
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

  test("an agent can be installed, with its service, and uninstalled", async () => {
    const own = cli();
    const service = serviceOf(own);
    const { url } = await startProvider();
    expect(await own.run("install", "claude", "--yes", "--upstream", url)).toMatchObject({ code: 0 });
    expect(await answers(service.announced().url)).toBe(true);
    expect(await own.run("uninstall", "--now")).toMatchObject({ code: 0 });
  });
});

test("it installs and loads where SQLite cannot be built", () => {
  const cwd = scratchFolder();
  const app = JSON.parse(readFileSync(join(project, "package.json"), "utf8"));
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ ...app, dependencies: {} }));
  // No binary is fetched, and Node's headers are sought in an empty folder.
  const failing = { ...env, npm_config_build_from_source: "true", npm_config_nodedir: scratchFolder() };
  run("npm", ["install", tarball, "--no-audit", "--no-fund"], { cwd, env: failing });
  expect(existsSync(join(cwd, "node_modules/better-sqlite3"))).toBe(false);
  const source = 'console.log(typeof (await import("leantail")).createLeantail)';
  expect(run(process.execPath, ["--input-type=module", "-e", source], { cwd })).toBe("function\n");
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
