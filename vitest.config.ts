import { defaultExclude, defineConfig } from "vitest/config";

// Each of these needs something that `npm test` does not: real agents, Chromium, a server, a registry or Linux's tools.
const SUITES = ["agents", "browser", "faults", "package", "postgres"];

export default defineConfig({
  test: {
    setupFiles: ["test/support/scratch-home.ts"],
    // The tests mostly wait for other processes, so they need no core set aside.
    maxWorkers: "100%",
    testTimeout: 240_000,
    projects: [
      { extends: true, test: { name: "core", exclude: [...defaultExclude, ...SUITES.map((name) => `test/${name}`)] } },
      ...SUITES.map((name) => ({
        extends: true,
        // One of the files on PostgreSQL restarts the server.
        test: { name, include: [`test/${name}/*.test.ts`], fileParallelism: name !== "postgres" },
      })),
    ],
  },
});
