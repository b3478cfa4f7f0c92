import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseConfig } from "../src/base/config/parse-config.ts";
import { commandLine } from "./support/cli.ts";
import { awsVariables, CLOUD_KEY } from "./support/clouds/cloud.ts";
import { behindProxy } from "./support/clouds/set-up.ts";
import { KEY } from "./support/proxy.ts";

// Each snippet of code in the README and the docs is a whole program, which is type-checked and run as it stands.

const checkout = join(import.meta.dirname, "..");
const PAGES = ["README.md", ...readdirSync(join(checkout, "docs")).map((name) => `docs/${name}`)];
const SNIPPETS = PAGES.filter((page) => page.endsWith(".md")).flatMap((page) => {
  const text = readFileSync(join(checkout, page), "utf8");
  return [...text.matchAll(/^ *```(\w*)\r?\n(.*?)^ *```/gms)].map(({ 1: language, 2: code, index }) => {
    const line = text.slice(0, index).split("\n").length;
    return { name: `${page.replace(/\W/g, "-")}-${line}`, language, code };
  });
});
const inLanguage = (pattern) => SNIPPETS.filter(({ language }) => pattern.test(language));

const TSCONFIG = {
  compilerOptions: {
    target: "ES2023",
    module: "NodeNext",
    types: ["node"],
    strict: true,
    skipLibCheck: true,
    checkJs: true,
    moduleDetection: "force",
    rootDir: ".",
    outDir: "out",
  },
};

// One process runs them all, so that each SDK loads once. It can reach only the scripted servers.
const RUNNER = `
  import { mkdirSync } from "node:fs";
  import { Socket } from "node:net";
  const { connect } = Socket.prototype;
  Socket.prototype.connect = function (...args) {
    const [{ host, port }] = args.flat();
    if (!process.env.SCRIPTED.split(" ").includes("http://" + host + ":" + port)) throw new Error("it called " + host);
    return connect.apply(this, args);
  };
  for (const name of process.argv.slice(2)) {
    const folder = new URL(name, import.meta.url).pathname;
    mkdirSync(folder);
    process.chdir(folder);
    process.env.LEANTAIL_HOME = folder;
    await import("./out/" + name + ".js");
    console.log("ran " + name);
  }`;

test("the snippets and the chat server type-check, and each snippet runs against the scripted provider", async () => {
  const [{ home, env }, snippets] = [commandLine(), inLanguage(/^(ts|js|mjs|typescript|javascript)$/)];
  // AWS's SDK speaks HTTP/2, which the proxy takes and the scripted servers do not.
  const { url: proxy, cloud } = await behindProxy("bedrock");
  const { provider } = cloud;
  for (const name of ["package.json", "examples"]) cpSync(join(checkout, name), join(home, name), { recursive: true });
  for (const name of ["dist", "node_modules"]) symlinkSync(join(checkout, name), join(home, name));
  for (const { name, code } of snippets) writeFileSync(join(home, `${name}.ts`), code);
  writeFileSync(
    join(home, "tsconfig.json"),
    JSON.stringify({ ...TSCONFIG, include: ["*.ts", "examples/chat-server.mjs"] }),
  );
  writeFileSync(join(home, "run.mjs"), RUNNER);
  const variables = {
    ...env,
    ...awsVariables("AKIDFIRST", "us-east-1"),
    SCRIPTED: [provider.url, cloud.url, proxy].join(" "),
    ANTHROPIC_BASE_URL: provider.url,
    OPENAI_BASE_URL: `${provider.url}/v1`,
    GOOGLE_GEMINI_BASE_URL: provider.url,
    ANTHROPIC_BEDROCK_BASE_URL: cloud.url,
    AWS_ENDPOINT_URL: proxy,
    AWS_BEARER_TOKEN_BEDROCK: CLOUD_KEY,
    ANTHROPIC_API_KEY: KEY,
    OPENAI_API_KEY: KEY,
    GEMINI_API_KEY: KEY,
  };
  const node = (args) =>
    new Promise((resolve) => {
      const options = { cwd: home, env: variables };
      execFile(process.execPath, args, options, (error, stdout) => resolve({ failure: error?.message, stdout }));
    });

  expect(await node(["node_modules/typescript/bin/tsc"])).toEqual({ stdout: "" });
  const names = snippets.map(({ name }) => name);
  const { failure, stdout } = await node(["run.mjs", ...names]);
  expect([failure, stdout.match(/(?<=^ran ).*/gm)]).toEqual([undefined, names]);
  expect([provider.refusals, cloud.refusals]).toEqual([[], []]);
  expect(new Set(provider.received.map(({ format }) => format))).toEqual(
    new Set(["anthropic", "gemini", "bedrock-converse"]),
  );
});

test("the settings in the docs load with no warning", () => {
  // That page shows the settings of Hermes itself.
  const ours = inLanguage(/^ya?ml$/).filter(({ name }) => !name.startsWith("docs-hermes"));
  expect(ours.length).toBeGreaterThan(3);
  for (const { name, code } of ours) expect(parseConfig(parse(code)).warnings, name).toEqual([]);
});
