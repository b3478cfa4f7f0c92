import { readdirSync, readFileSync } from "node:fs";
import { defineConfig, type Rolldown } from "tsdown";

function licenceOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  const texts = files.map((file) => readFileSync(`${folder}/${file}`, "utf8"));
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}

/** Writes the licence of every package that has code in the build. */
const listLicences: Rolldown.Plugin = {
  name: "list-licences",
  generateBundle(_, bundle) {
    const modules = Object.values(bundle).flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
    const folders = modules.flatMap(
      (id) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(id.replaceAll("\\", "/"))?.[0] ?? [],
    );
    const source = [...new Set(folders)].sort().map(licenceOf).join("\n\n");
    this.emitFile({ type: "asset", fileName: "licences.txt", source });
  },
};

// The page carries these libraries, so it carries their licences.
const BUNDLED = { preact: "LICENSE", stemmer: "license", uplot: "LICENSE" };
const licences = Object.entries(BUNDLED).map(
  ([name, file]) => `${name}\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}`,
);

export default defineConfig([
  {
    entry: {
      index: "src/index.ts",
      "ai-sdk": "src/ai-sdk.ts",
      langchain: "src/langchain.ts",
      fetch: "src/fetch.ts",
      cli: "src/cli/main.ts",
      "pi-extension": "src/agents/pi/extension.ts",
      "proxy-worker": "src/proxy-worker.ts",
      "opencode-plugin": "src/agents/opencode/plugin.ts",
      "aws-identity": "src/serve/aws/identity-worker.ts",
      hermes: "src/agents/hermes/main.ts",
      hook: "src/agents/hooks/main.ts",
      service: "src/agents/service/main.ts",
      "run-keeper": "src/agents/run/run-keeper.ts",
      "replay-worker": "src/cli/replay/worker.ts",
    },
    platform: "node",
    fixedExtension: false,
    dts: true,
    // What the source imports from `devDependencies` is built in: packages of which little is used, or that take long
    // to load. The HTTP server and client and the database drivers stay in `dependencies`, where users get their fixes.
    deps: { onlyBundle: false },
    // Only ES modules are built in. CommonJS would need `import.meta.url`, which an app's CommonJS bundle lacks.
    inputOptions: { resolve: { mainFields: ["module", "main"] } },
    plugins: [listLicences],
    copy: [{ from: "src/agents/hermes/plugin/*.py", to: "dist/hermes_plugin" }],
  },
  {
    entry: { dashboard: "src/dashboard/ui/main.tsx" },
    tsconfig: "src/dashboard/ui/tsconfig.json",
    platform: "browser",
    format: "iife",
    minify: true,
    dts: false,
    deps: { alwaysBundle: ["stemmer"], onlyBundle: Object.keys(BUNDLED) },
    banner: `/*! ${licences.join("\n")} */`,
    copy: ["src/dashboard/ui/styles/*.css", "node_modules/uplot/dist/uPlot.min.css"],
  },
]);
