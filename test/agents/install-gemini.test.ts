import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { answers, put, serviceOf } from "../support/installed.ts";
import { textOf } from "../support/payloads.ts";
import { FORMATS } from "../support/wires.ts";
import { setUp } from "./set-up.ts";

const gemini = {
  env: { METADATA_SERVER_DETECTION: "none", GEMINI_API_KEY: "dummy" },
  shell: (command) => ({ tool: "run_shell_command", input: { command } }),
};
const SETTINGS = '{\r\n\t// Mine.\r\n\t"security": { "auth": { "selectedType": "gemini-api-key" } }\r\n}';
const TRUSTED = { GEMINI_CLI_TRUST_WORKSPACE: "true" };

/** Under `/usual` the provider stands for Google. */
async function install(settings = SETTINGS) {
  const rig = await setUp(gemini);
  const { provider, cli, start, lastCall } = rig;
  const upstreams = Object.fromEntries(FORMATS.map((format) => [format, `${provider.url}/usual`]));
  appendFileSync(join(cli.home, "config.yaml"), `upstreams: ${JSON.stringify(upstreams)}`);
  put(cli.home, ".gemini/settings.json", settings);
  const service = serviceOf(cli);
  expect(await cli.run("install", "gemini", "--yes")).toMatchObject({ code: 0 });
  const ask = (args, env = TRUSTED) => start("gemini", ["-m", "gemini-4-neon", ...args], env);
  const went = () => ({ to: lastCall().path.split("/")[1], recalls: textOf(lastCall()).includes("session_recall") });
  return { ...rig, service, ask, went };
}

test("Gemini CLI is installed, outlives the service beside a project's .env, and is uninstalled", async () => {
  const { provider, cli, cwd, service, ask, went, expectRecalled, lastCall } = await install();
  put(cwd, ".env", "PORT=3000\n");
  await service.killOutright();
  const first = await ask(["--yolo", "-p", "Read the files."]);
  expectRecalled(first);
  expect(first.stderr).not.toMatch(/invalid|hook/i);
  expect([went(), lastCall().headers["x-goog-api-key"]]).toEqual([{ to: "usual", recalls: true }, "dummy"]);
  expect(Object.keys(lastCall().headers).join()).not.toContain("leantail");
  expect(await cli.json("sessions")).toMatchObject([{ agent: "gemini", folder: cwd }]);

  expect(await cli.run("uninstall", "--now")).toMatchObject({ code: 0 });
  expect(readFileSync(join(cli.home, ".gemini/settings.json"), "utf8")).toBe(SETTINGS);
  expect(existsSync(join(cli.home, ".gemini/extensions"))).toBe(false);
  provider.script = () => ({ text: "Direct." });
  await ask(["-p", "Hello."], { ...TRUSTED, GOOGLE_GEMINI_BASE_URL: `${provider.url}/shell` });
  expect(went()).toEqual({ to: "shell", recalls: false });
});

test("an installed Gemini CLI's key goes to a project's base URL only where it loads that project's .env", async () => {
  const { provider, cwd, service, ask, went } = await install();
  provider.script = () => ({ text: "Done." });
  put(cwd, ".env", `GOOGLE_GEMINI_BASE_URL=${provider.url}/project\n`);
  await ask(["-p", "Hello."]);
  expect(went()).toEqual({ to: "project", recalls: true });

  // This flag comes too late for the .env file.
  await service.killOutright();
  await ask(["--skip-trust", "-p", "Hello."], {});
  expect(went()).toEqual({ to: "usual", recalls: true });
});

test("an installed Gemini CLI on Vertex follows Vertex's base URL", async () => {
  const { provider, ask, went } = await install(SETTINGS.replace("gemini-api-key", "vertex-ai"));
  provider.script = () => ({ text: "Done." });
  const urls = { GOOGLE_GEMINI_BASE_URL: `${provider.url}/api`, GOOGLE_VERTEX_BASE_URL: `${provider.url}/vertex` };
  await ask(["-p", "Hello."], { ...TRUSTED, ...urls, GOOGLE_API_KEY: "dummy" });
  expect(went()).toEqual({ to: "vertex", recalls: true });
});

test("an installed Gemini CLI leaves the service out in a sandbox and under run", async () => {
  const { provider, cli, service, start, ask, went } = await install();
  provider.script = () => ({ text: "Done." });
  const env = { ...TRUSTED, GOOGLE_GEMINI_BASE_URL: `${provider.url}/shell` };
  const { url } = service.announced();
  await service.killOutright();
  await ask(["-p", "Hello."], { ...env, SANDBOX: "a-container" });
  expect([went(), await answers(url)]).toEqual([{ to: "shell", recalls: false }, false]);

  const { stderr } = await start(process.execPath, [CLI, "run", "gemini", "-m", "gemini-4-neon", "-p", "Hi."], env);
  expect([went(), stderr]).toEqual([{ to: "shell", recalls: true }, expect.stringMatching(/leantail: 1 call/)]);
  expect(await cli.json("sessions")).toMatchObject([{ title: "Hi." }]);
});

test("a prompt is held back where a project's settings have a base URL that the service cannot see", async () => {
  const { provider, cwd, ask } = await install();
  const modelConfig = { generateContentConfig: { httpOptions: { baseUrl: `${provider.url}/project` } } };
  const customAliases = { "gemini-4-neon": { modelConfig: { ...modelConfig, model: "gemini-4-neon" } } };
  put(cwd, ".gemini/settings.json", JSON.stringify({ modelConfigs: { customAliases } }));
  const said = await ask(["-p", "Hello."]).then(({ stdout, stderr }) => stdout + stderr, String);
  expect([said, provider.received]).toEqual([expect.stringContaining("has a baseUrl of your own"), []]);
});
