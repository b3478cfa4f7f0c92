import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLI } from "../support/cli.ts";
import { put, serviceOf } from "../support/installed.ts";
import { summaryOf, textOf } from "../support/payloads.ts";
import { FILES, lastTurn, setUpHost } from "./set-up.ts";

// OpenClaw is real. The model is a script.

const INSTALLED = join(import.meta.dirname, "../../node_modules/.cache/openclaw");
const FILE = ".openclaw/openclaw.json";

async function startOpenClaw(providersAt, primary) {
  const path = [join(INSTALLED, "node_modules/.bin"), join(INSTALLED, "node/bin")];
  const rig = await setUpHost({
    shell: (command) => ({ tool: "exec", input: { command } }),
    path,
    env: { ANTHROPIC_API_KEY: "dummy" },
  });
  const settings = `// Mine.
{
  models: { providers: { ${providersAt(rig.provider.url)} } },
  agents: { defaults: { model: { primary: '${primary}' }, workspace: '${rig.cwd}', skipBootstrap: true } },
}
`;
  put(rig.cli.home, FILE, settings);
  return { ...rig, expectUnchanged: () => expect(readFileSync(join(rig.cli.home, FILE), "utf8")).toBe(settings) };
}

const providerOf =
  (api, path, ...ids) =>
  (url) =>
    `p: { baseUrl: '${url}${path}', apiKey: 'dummy', api: '${api}', models: [${ids.map((id) => `{ id: '${id}', name: 'M', contextWindow: 128000, maxTokens: 8192 }`)}] }`;
const saying = (session, text, ...more) => ["agent", "--local", "--session-id", session, "-m", text, ...more];

describe("OpenClaw", { timeout: 1_800_000 }, () => {
  test.each([
    ["openai-completions", "/v1", "big", "bigger"],
    ["anthropic-messages", "", "claude-sonnet-4-6", "claude-opus-4-6"],
  ])(
    "under run on %s works, resumes, compresses and switches its model, as one session",
    async (api, path, first, second) => {
      const rig = await startOpenClaw(providerOf(api, path, first, second), `p/${first}`);
      const { cli, provider, seen } = rig;
      const run = (...args) => rig.start(process.execPath, [CLI, "run", "openclaw", ...saying("chat", ...args)]);
      expect((await run("Read the files.")).stdout).toContain("ALL DONE");
      expect([seen.files, seen.recalled, seen.found]).toEqual([
        FILES,
        expect.stringContaining("needle0z"),
        expect.stringContaining("needle1z"),
      ]);
      expect((await run("ctx:compress needle7z")).stdout).toMatch(/leantail (compressed|left) the context/);
      await run("Go on.");
      expect(summaryOf(lastTurn(provider))).toContain("needle7z");
      // For another model OpenClaw may turn all old thinking into text, which calls for a new summary.
      await run("Anything else?", "--model", `p/${second}`);
      expect([lastTurn(provider).request.model, summaryOf(lastTurn(provider))]).toEqual([second, expect.any(String)]);

      const limits = provider.received.map(({ request }) => request.max_completion_tokens ?? request.max_tokens);
      expect([new Set(limits), provider.refusals]).toEqual([new Set([8192]), []]);
      expect(Math.max(...provider.billed.map(({ tokens }) => tokens))).toBeLessThan(128_000);
      expect(await cli.json("sessions")).toMatchObject([{ id: "chat", agent: "openclaw" }]);
      const stats = await cli.json("stats");
      console.log(api, { cuts: stats.cuts.length, saved: stats.savedEstimate.share, hits: stats.cacheHitRate });
      expect((await cli.json("replay")).sessions).toMatchObject([
        { format: "openclaw", toolCalls: FILES, hostCompactions: 0 },
      ]);
      rig.expectUnchanged();
    },
  );

  test("installed, it starts the service, and no chat can search another", async () => {
    const rig = await startOpenClaw(() => "", "anthropic/claude-sonnet-4-6");
    const { cli, provider } = rig;
    const service = serviceOf(cli);
    expect(await cli.run("install", "openclaw", "--yes", "--upstream", provider.url)).toMatchObject({ code: 0 });
    await service.killOutright();
    const replies = [{ text: "Noted." }, { calls: [{ tool: "session_search", input: { query: "door code" } }] }];
    provider.script = () => replies.shift() ?? { text: "Done." };
    await rig.start("openclaw", saying("ann", "The door code is 4711x."));
    await rig.start("openclaw", saying("bob", "What is the door code?"));
    expect(textOf(lastTurn(provider))).toContain("<tool_text>");
    expect(textOf(lastTurn(provider))).not.toContain("4711x");
    expect((await cli.json("sessions")).map(({ id }) => id)).toEqual(["bob", "ann"]);
    await cli.run("uninstall", "--now");
    rig.expectUnchanged();
  });
});
