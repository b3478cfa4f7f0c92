import { defineConfig } from "tsdown";

export default defineConfig({
  entry: { index: "src/index.ts", cli: "src/cli/main.ts", "pi-extension": "src/agents/pi-extension.ts" },
  platform: "node",
  fixedExtension: false,
  dts: true,
});
