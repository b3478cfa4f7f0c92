import { defineConfig } from "vitest/config";

export default defineConfig({
  test: { include: ["test/agents/*.test.ts"], setupFiles: ["test/support/scratch-home.ts"], testTimeout: 240_000 },
});
