import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setUp } from "../agents/set-up.ts";
import { output } from "../support/payloads.ts";

export const FILES = 150;

/** The agents' rig, with enough files for 150 tool calls, and with leantail's default settings. */
export async function setUpHost(agent) {
  const rig = await setUp({ ...agent, script: { files: FILES, prose: 600 }, timeout: 900_000 });
  writeFileSync(join(rig.cli.home, "config.yaml"), "");
  for (let file = 32; file < FILES; file++)
    writeFileSync(join(rig.cwd, `file${file}.txt`), output(`file ${file}`, 2500));
  return rig;
}

export const lastTurn = ({ received }) => received.findLast(({ request }) => request?.tools);
