import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { buildRequest } from "../src/agents/logs/recording.ts";
import { scriptedSession } from "../src/cli/demo/scripted-session.ts";

export const scratch = mkdtempSync(join(tmpdir(), "leantail-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

export const machine = `Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}`;

export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
export const median = (values) => quantile(values, 0.5);
export const round = (value, digits = 1) => Number(value.toFixed(digits));

export async function timed(work) {
  const start = performance.now();
  const value = await work();
  return { value, ms: performance.now() - start };
}

/** A generated session, whose `body(turn)` is the JSON that a client would send for that call. */
export function generated(turns) {
  const recording = scriptedSession(turns);
  const request = (turn) => buildRequest(recording, recording.calls[turn]);
  const body = (turn, fields = {}) => JSON.stringify({ ...request(turn), ...fields });
  const bytesPerTurn = body(turns - 1).length / turns;
  return { calls: recording.calls, request, body, turnAt: (tokens) => Math.round((tokens * 3) / bytesPerTurn) };
}
