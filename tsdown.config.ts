import { readFileSync } from "node:fs";
import { defineConfig } from "tsdown";

// The page carries these libraries, so it carries their licences.
const BUNDLED = { preact: "LICENSE", stemmer: "license", uplot: "LICENSE" };
const licences = Object.entries(BUNDLED).map(
  ([name, file]) => `${name}\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}`,
);

export default defineConfig([
  {
    entry: {
      index: "src/index.ts",
      "ai-sdk": "src/serve/integrations/ai-sdk.ts",
      langchain: "src/serve/integrations/langchain.ts",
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
    // To load its hundred files is the largest part of a short command. The types still name the package.
    deps: { alwaysBundle: (id, importer) => id === "zod" && !importer?.endsWith(".d.ts") },
    copy: [
      { from: "src/agents/hermes/plugin/*.py", to: "dist/hermes_plugin" },
      { from: "node_modules/zod/LICENSE", to: "dist/licences/zod" },
    ],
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
