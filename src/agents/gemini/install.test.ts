import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandLine } from "../../../test/support/cli.ts";
import { put } from "../../../test/support/installed.ts";
import { scratchFolder } from "../../../test/support/scratch-home.ts";
import { matchRoute } from "../../serve/relay/route.ts";
import { readOwnUrl } from "../service/read-own-url.ts";
import { issuePass } from "../service/service-urls.ts";
import { gemini } from "./index.ts";

const API = "/v1beta/models/m:generateContent";
const VERTEX = "/v1beta1/publishers/google/models/m:generateContent";
const BOTH = {
  "x-leantail-gemini-url": "http://127.0.0.1:2/api",
  "x-leantail-vertex-url": "http://127.0.0.1:2/vertex",
};
const OURS = { customOverrides: [{ id: "leantail", baseUrl: "http://127.0.0.1:1" }] };

function follow(path, given, caller = `gemini-${issuePass("secret")}`) {
  const headers = new Headers(given);
  const route = matchRoute({ url: `http://127.0.0.1:1/installed/${caller}${path}`, method: "POST", headers });
  return readOwnUrl({ secret: "secret", wasInstalled: () => true }, route, headers);
}

test("each API has its own base URL, and Vertex keeps to a multi-region", () => {
  const inEurope = { "x-leantail-vertex-location": "eu" };
  expect([follow(API, BOTH), follow(VERTEX, { ...BOTH, ...inEurope })]).toEqual(Object.values(BOTH));
  expect([follow(API, inEurope), follow(VERTEX, { "x-leantail-vertex-url": "" })]).toEqual([undefined, undefined]);
  expect(follow(VERTEX, inEurope)).toBe("https://aiplatform.eu.rep.googleapis.com");
});

test("a base URL that cannot be followed is refused, and is not replaced by Google's", () => {
  expect(() => follow(API, BOTH, "gemini-stale")).toThrow("leantail install gemini");
  expect(() => follow(API, BOTH, "gemini")).toThrow("no valid pass");
  expect(() => follow(API, { "x-leantail-gemini-url": "localhost:4000" })).toThrow("no http or https URL");
});

test("no other agent's request can name a base URL", () => {
  expect(follow(API, BOTH, `claude-${issuePass("secret")}`)).toBeUndefined();
});

test.each([
  ["a Google login", { security: { auth: { selectedType: "oauth-personal" } } }, "Google login"],
  ["a container", { tools: { sandbox: "docker" } }, "sandbox"],
  ["hooks that are off", { hooksConfig: { enabled: false } }, "leantail run gemini"],
  ["an editor's gateway", { security: { auth: { selectedType: "gateway" } } }, "gateway of its own"],
  ["a model's own base URL", { modelConfigs: { customAliases: { m: { baseUrl: "x" } } } }, "baseUrl of your own"],
])("install gemini is refused in one line with %s", async (_, settings, words) => {
  const cli = commandLine();
  put(cli.home, ".gemini/settings.json", JSON.stringify(settings));
  const { code, stderr } = await cli.run("install", "gemini", "--yes");
  expect([code > 0, stderr.trim().split("\n")]).toEqual([true, [expect.stringContaining(words)]]);
  expect(existsSync(join(cli.home, ".gemini/extensions"))).toBe(false);
});

test("doctor names an editor's gateway as what holds the prompts back", () => {
  const home = scratchFolder();
  const security = { auth: { selectedType: "gateway" } };
  put(home, ".gemini/settings.json", JSON.stringify({ modelConfigs: OURS, security }));
  const [[detail]] = gemini.findBypasses({ env: { LEANTAIL_SYSTEM_ROOT: home }, home, cwd: home, installed: true });
  expect(detail).toContain("gateway of its own");
});

test.each([
  ["a base URL in .env", { ".env": "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:2" }, []],
  [
    "overrides of its own",
    { ".gemini/settings.json": '{"modelConfigs": {"customOverrides": []}}' },
    [expect.stringContaining("bypasses leantail")],
  ],
])("doctor judges an installed Gemini CLI in a project with %s", (_, files, warnings) => {
  const [home, cwd] = [scratchFolder(), scratchFolder()];
  put(home, ".gemini/settings.json", JSON.stringify({ modelConfigs: OURS }));
  for (const [name, text] of Object.entries(files)) put(cwd, name, text);
  const where = { env: { LEANTAIL_SYSTEM_ROOT: home }, home, cwd, installed: true };
  expect(gemini.findBypasses(where).map(([detail]) => detail)).toEqual(warnings);
  expect(gemini.recipe.findConflict(where)).toBeUndefined();
});
