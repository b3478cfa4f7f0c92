import { execFile } from "node:child_process";
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import manifest from "../../package.json" with { type: "json" };
import { scratchFolder } from "./scratch-home.ts";

const checkout = join(import.meta.dirname, "../..");

/** Runs a module in an app that has the built package, its required dependencies and its peers, and no optional package. */
export async function runWithoutSqlite(source) {
  const app = scratchFolder();
  const modules = join(app, "node_modules");
  for (const part of ["dist", "package.json"])
    cpSync(join(checkout, part), join(modules, "leantail", part), { recursive: true });
  for (const name of Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })) {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(join(checkout, "node_modules", name), join(modules, name));
  }
  writeFileSync(join(app, "app.mjs"), source);
  const env = { PATH: process.env.PATH, HOME: app, LEANTAIL_HOME: app };
  return (await promisify(execFile)(process.execPath, ["app.mjs"], { cwd: app, env })).stdout;
}
