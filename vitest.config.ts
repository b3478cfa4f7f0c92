import { defaultExclude, defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    setupFiles: ["test/support/scratch-home.ts"],
    // The tests mostly wait for other processes, so they need no core set aside.
    maxWorkers: "100%",
    testTimeout: 120_000,
    exclude: [...defaultExclude, "test/agents"],
  },
});
