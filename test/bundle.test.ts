import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { scratchFile } from "./support/scratch-home.ts";

const checkout = join(import.meta.dirname, "..");
const APP = `
  import { createLeantail } from "./dist/index.js";
  import { leantailFetch } from "./dist/fetch.js";
  const request = { model: "gpt-5", messages: [{ role: "user", content: "Hello." }] };
  createLeantail({ store: ":memory:" })
    .then((lean) => lean.assemble({ format: "openai-chat", request }))
    .then((view) => console.log(typeof leantailFetch, view.request.messages[0].content));`;

test.each(["cjs", "esm"])("an app bundles as %s, and holds no code of the proxy or the agents", async (format) => {
  const outfile = scratchFile(format === "cjs" ? "app.cjs" : "app.mjs");
  const { metafile, warnings } = await build({
    stdin: { contents: APP, resolveDir: checkout },
    absWorkingDir: checkout,
    bundle: true,
    platform: "node",
    format,
    alias: { "better-sqlite3": join(checkout, "node_modules/better-sqlite3/lib/index.js") },
    external: [join(checkout, "node_modules/better-sqlite3/*")],
    // What esbuild's manual prescribes for CommonJS packages in a module.
    banner: {
      js: format === "esm" ? 'const require = (await import("node:module")).createRequire(import.meta.url);' : "",
    },
    outfile,
    metafile: true,
  });
  expect(execFileSync(process.execPath, [outfile], { encoding: "utf8" })).toBe("function Hello.\n");
  // The packages that our own build took in are named in its files.
  const ours = Object.keys(metafile.inputs).filter((file) => file.startsWith("dist/"));
  const code = [outfile, ...ours.map((file) => join(checkout, file))].map((file) => readFileSync(file, "utf8"));
  const packages = code.join("\n").match(/(?<=^\/\/(#region)? .*node_modules\/)(@[^/]+\/)?[^/]+/gm);
  expect(packages).toEqual(expect.arrayContaining(["yaml", "zod"]));
  expect(packages.filter((name) => /modelcontext|aws|hono|commander|cross-spawn|toml|preact/.test(name))).toEqual([]);
  expect(warnings).toEqual([]);
});

test("a bundle finds SQLite through NODE_PATH, as in a Lambda's layer", async () => {
  const outfile = scratchFile("app.cjs");
  const stdin = { contents: APP, resolveDir: checkout };
  await build({ stdin, bundle: true, platform: "node", external: ["better-sqlite3"], outfile });
  const env = { ...process.env, NODE_PATH: join(checkout, "node_modules") };
  expect(execFileSync(process.execPath, [outfile], { encoding: "utf8", env })).toBe("function Hello.\n");
});
