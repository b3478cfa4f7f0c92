import { readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { defineConfig, type Rolldown } from "tsdown";

function licenceOf(name: string): string {
  const folder = `node_modules/${name}`;
  const { license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`${name} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, "utf8"))].join("\n\n");
}

const packageOf = (path: string) => /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(path.replaceAll("\\", "/"))?.[1] ?? [];

/** Writes the licence of every package that has code in the build. */
const listLicences: Rolldown.Plugin = {
  name: "list-licences",
  generateBundle(_, bundle) {
    const modules = Object.values(bundle).flatMap((file) => (file.type === "chunk" ? file.moduleIds : []));
    // A package's own build may have taken in others, as the MCP server's has. It marks where each one's code starts.
    const within = modules.flatMap((id) => this.getModuleInfo(id)?.code?.match(/^\/\/#region .*/gm) ?? []);
    const names = new Set([...modules, ...within].flatMap(packageOf));
    this.emitFile({ type: "asset", fileName: "licences.txt", source: [...names].sort().map(licenceOf).join("\n\n") });
  },
};

// The page carries these libraries, so it carries their licences.
const IN_THE_PAGE = ["preact", "stemmer", "uplot"];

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
    // Its `exports` give Node the CommonJS build.
    alias: { "@opentelemetry/api": resolve("node_modules/@opentelemetry/api/build/esm/index.js") },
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
    deps: { alwaysBundle: ["stemmer"], onlyBundle: IN_THE_PAGE },
    banner: `/*! ${IN_THE_PAGE.map(licenceOf).join("\n")} */`,
    copy: ["src/dashboard/ui/styles/*.css", "node_modules/uplot/dist/uPlot.min.css"],
  },
]);
