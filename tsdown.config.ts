import { defineConfig } from "tsdown";

export default defineConfig({
  entry: {
    index: "src/index.ts",
    "ai-sdk": "src/integrations/ai-sdk.ts",
    langchain: "src/integrations/langchain.ts",
    fetch: "src/integrations/fetch.ts",
    cli: "src/cli/main.ts",
    "pi-extension": "src/agents/pi-extension.ts",
  },
  platform: "node",
  fixedExtension: false,
  dts: true,
});
