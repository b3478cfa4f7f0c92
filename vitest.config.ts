import { defaultExclude, defineConfig } from "vitest/config";

// Each of these needs something that `npm test` does not: real agents, Chromium, Python, a server, a registry or Linux's tools.
const SUITES = ["agents", "browser", "faults", "hermes", "hosts", "local", "package", "postgres"];

// The tests of an SDK run again on its next major version.
const NEWER_SDKS = Object.entries({
  ai: "ai-7",
  openai: "openai-7",
  "@ai-sdk/anthropic": "ai-sdk-anthropic-4",
  "@ai-sdk/openai": "ai-sdk-openai-4",
}).map(([name, replacement]) => ({ find: new RegExp(`^${name}(?=/|$)`), replacement }));

// Loading the SDKs again for each file would take a seventh of the time.
const SHARED_MODULES = { isolate: false, restoreMocks: true };

export default defineConfig({
  test: {
    setupFiles: ["test/support/scratch-home.ts"],
    // The tests mostly wait for other processes, so they need no core set aside.
    maxWorkers: "100%",
    testTimeout: 240_000,
    // The default of one second is too short on a busy machine.
    expect: { poll: { timeout: 20_000 } },
    projects: [
      {
        extends: true,
        test: {
          ...SHARED_MODULES,
          name: "core",
          exclude: [...defaultExclude, ...SUITES.map((name) => `test/${name}`)],
        },
      },
      {
        extends: true,
        resolve: { alias: NEWER_SDKS },
        test: {
          ...SHARED_MODULES,
          name: "newer-sdks",
          // Anthropic's and Google's own SDKs are the same in both runs.
          testNamePattern: /^(?!.*'(anthropic|gemini)')/,
          include: [
            "test/ai-sdk.test.ts",
            "test/provider-tools/ai-sdk.test.ts",
            "test/proxy/sdks.test.ts",
            "test/proxy/recall-rounds.test.ts",
          ],
        },
      },
      ...SUITES.map((name) => ({
        extends: true,
        // One of the files on PostgreSQL restarts the server.
        test: { name, include: [`test/${name}/*.test.ts`], fileParallelism: name !== "postgres" },
      })),
    ],
  },
});
