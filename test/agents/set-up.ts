import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { commandLine } from "../support/cli.ts";
import { output } from "../support/payloads.ts";
import { startProvider } from "../support/provider.ts";
import { scratchFolder } from "../support/scratch-home.ts";
import { scriptedModel } from "../support/scripted-model.ts";

// The agents are real, and so are their tool calls. The model is a script.

const CONFIG =
  "compression: {threshold_tokens: 50000}\neviction: {min_age_turns: 2, protect_last_n: 2, min_tokens: 1000}\n";
const USUAL_PATH = [join(import.meta.dirname, "node_modules/.bin"), dirname(process.execPath), "/usr/bin", "/bin"].join(
  ":",
);

/** A provider, a home and a folder of files for the agent to read. */
export async function setUp(agent) {
  expect(Object.keys(networkInterfaces()), "run these with npm run test:agents").toEqual(["lo"]);
  const { script: model, seen } = scriptedModel(agent.shell, agent.script);
  const PATH = [...(agent.path ?? []), USUAL_PATH].join(":");
  const asked = [];
  const script = (call) => {
    // In a terminal, Codex asks for a title beside the work.
    if (call.headers["x-codex-turn-metadata"]?.includes("thread_title")) return { text: '{"title": "Files"}' };
    const reply = model(call);
    asked.push(...(reply.calls ?? []));
    return reply;
  };
  const [provider, cli, cwd] = [await startProvider({ script }), commandLine(), scratchFolder()];
  writeFileSync(join(cli.home, "config.yaml"), CONFIG);
  for (let file = 0; file < 32; file++)
    writeFileSync(join(cwd, `file${file}.txt`), output(`file ${file}`, 2500, `needle${file}z 文字 buried`));
  const start = (program, args, env = {}) =>
    new Promise((resolve, reject) => {
      const options = {
        cwd,
        env: { ...cli.env, ...agent.env, ...env, PATH },
        timeout: agent.timeout ?? 90_000,
        maxBuffer: 1e8,
      };
      const done = (error, stdout, stderr) =>
        error ? reject(new Error(`${stdout.slice(-2000)}\n${stderr.slice(-2000)}`)) : resolve({ stdout, stderr });
      execFile(program, args, options, done).stdin.end();
    });
  const expectRecalled = ({ stdout }) => {
    expect(provider.refusals).toEqual([]);
    expect(stdout).toContain("ALL DONE");
    expect(seen.original).toContain(readFileSync(join(cwd, "file0.txt"), "utf8"));
    expect(seen.recalled).toContain(seen.original);
    expect(seen.found).toContain("needle1z 文字 buried");
  };
  return {
    provider,
    asked,
    seen,
    cli,
    cwd,
    start,
    env: { ...cli.env, ...agent.env, PATH },
    expectRecalled,
    lastCall: () => provider.received.findLast(({ request }) => request),
  };
}

/** Answers what Claude Code asks on its first start in a terminal. */
export function onboardClaude({ cli, cwd }) {
  const projects = { [cwd]: { hasTrustDialogAccepted: true } };
  const state = { hasCompletedOnboarding: true, customApiKeyResponses: { approved: ["dummy"] }, projects };
  writeFileSync(join(cli.home, ".claude.json"), JSON.stringify(state));
}
