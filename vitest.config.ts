import { defaultExclude, defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    setupFiles: ["test/support/scratch-home.ts"],
    testTimeout: 120_000,
    exclude: [...defaultExclude, "test/agents"],
  },
});
