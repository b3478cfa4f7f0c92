import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openTerminal } from "../agents/open-terminal.ts";
import { put } from "../support/installed.ts";
import { summaryOf, textOf } from "../support/payloads.ts";
import { serve } from "../support/proxy.ts";
import { FILES, lastTurn, setUpHost } from "./set-up.ts";

// Hermes is real, and runs from its source. The model is a script.

const { HERMES_SOURCE, HERMES_PYTHON = "python3" } = process.env;
const CHAT = ["chat", "-Q", "--yolo", "--max-turns", "200"];

async function startHermes(settingsFor) {
  const rig = await setUpHost({
    shell: (command) => ({ tool: "terminal", input: { command } }),
    env: { PYTHONPATH: HERMES_SOURCE },
  });
  const { cli, provider } = rig;
  put(cli.home, "bin/hermes", `#!/bin/sh\nexec "${HERMES_PYTHON}" -m hermes_cli.main "$@"`, { mode: 0o755 });
  Object.assign(cli.env, { PYTHONPATH: HERMES_SOURCE, PATH: `${join(cli.home, "bin")}:/usr/bin:/bin` });
  const settings = await settingsFor(rig);
  put(cli.home, ".hermes/config.yaml", settings);
  const work = provider.script;
  // Titles, and the review after a long turn, are no part of the work.
  provider.script = (call) =>
    call.request.tools && !textOf(call).includes("Review the conversation above") ? work(call) : { text: "Nothing." };
  const program = join(cli.home, "bin/hermes");
  return { ...rig, settings, program, chat: (...args) => rig.start(program, [...CHAT, ...args]) };
}

const modelAt = (url, more = "") =>
  `model: {provider: custom, default: glm-5.4, base_url: "${url}", api_key: dummy, context_length: 128000${more}}\n`;

function expectRecalled({ seen, provider }) {
  expect([seen.files, provider.refusals]).toEqual([FILES, []]);
  for (const text of [seen.recalled, seen.original]) expect(text).toContain("needle0z");
  expect(seen.found).toMatch(/leantail_session_recall.*needle1z/s);
  expect(textOf(lastTurn(provider))).not.toContain("[CONTEXT COMPACTION");
}

describe.runIf(HERMES_SOURCE)("Hermes", { timeout: 900_000 }, () => {
  test.each([
    ["Chat Completions", ({ provider }) => modelAt(`${provider.url}/v1`)],
    [
      "Messages",
      ({ provider }) => modelAt(provider.url, ", api_mode: anthropic_messages").replace("glm-5.4", "claude-opus-5-5"),
    ],
  ])(
    "with the plug-in on %s works, resumes, compresses and switches its model, as one session",
    async (_, settingsFor) => {
      const rig = await startHermes(settingsFor);
      const { cli, provider, chat } = rig;
      expect((await cli.run("install", "hermes", "--yes")).stdout).not.toContain("gave no version");
      expect((await chat("-q", "Read the files.")).stdout).toContain("ALL DONE");
      expectRecalled(rig);

      const terminal = openTerminal(rig, [rig.program, "chat", "--yolo", "-c"]);
      await terminal.shows(/❯/);
      await terminal.type("Anything else?");
      await expect.poll(() => textOf(lastTurn(provider)), { timeout: 60_000 }).toContain("Anything else?");
      await terminal.shows(/Anything else\?.*ALL DONE/s);
      await terminal.type("/compress needle7z");
      await terminal.shows(/next call gets a compacted view/);
      await terminal.type("/exit");
      await chat("-c", "-m", "kimi-k3", "-q", "Go on.");
      const last = provider.received.findLast(
        (call) => call.request?.tools && !textOf(call).includes("Review the conversation"),
      );
      expect([last.request.model, summaryOf(last), provider.refusals]).toEqual([
        "kimi-k3",
        expect.stringContaining("needle7z"),
        [],
      ]);

      expect(await cli.json("sessions")).toMatchObject([{ agent: "hermes", title: "Read the files." }]);
      const stats = await cli.json("stats");
      expect([stats.recalls, stats.cuts.map(({ reason }) => reason)]).toEqual([
        2,
        expect.arrayContaining(["compress"]),
      ]);
      // Its own log still has every call, and no compaction.
      expect((await cli.json("replay")).sessions).toMatchObject([
        { format: "hermes", toolCalls: FILES + 2, hostCompactions: 0 },
      ]);
      await cli.run("uninstall");
      expect(readFileSync(join(cli.home, ".hermes/config.yaml"), "utf8")).not.toContain("leantail");
    },
  );

  test("by base URL, with its compressor off, is one session too", async () => {
    const rig = await startHermes(async ({ cli, provider }) => {
      const { url } = await serve(cli, "--upstream", provider.url);
      put(cli.home, "config.yaml", "models: {glm-5.4: {context_length: 128000}}");
      return `${modelAt(`${url}/v1`)}compression: {enabled: false}\n`;
    });
    await rig.chat("-q", "Read the files.");
    expectRecalled(rig);
    expect((await rig.cli.json("sessions")).filter(({ messages }) => messages > 2)).toHaveLength(1);
  });

  test("has the signatures of the stand-in", () => {
    const describeBase = `
import inspect, json
from agent.context_engine import ContextEngine as base
members = {name: [[one.name, str(one.kind)] for one in inspect.signature(member).parameters.values()] for name, member in inspect.getmembers(base, inspect.isfunction)}
print(json.dumps({"required": sorted(base.__abstractmethods__), **members}))`;
    const [real, standIn] = [HERMES_SOURCE, join(import.meta.dirname, "../hermes/stand_in")].map((PYTHONPATH) =>
      JSON.parse(
        execFileSync(HERMES_PYTHON, ["-B", "-c", describeBase], {
          env: { PYTHONPATH, HOME: process.env.HOME },
          encoding: "utf8",
        }),
      ),
    );
    expect(real).toMatchObject(standIn);
  });
});
