import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/live/**/*.test.ts"],
    globalSetup: "tests/support/global-setup.ts",
    // A real model on a laptop's processor answers slowly, and serves one test at a time.
    fileParallelism: false,
    testTimeout: 1_200_000,
    hookTimeout: 1_200_000,
    expect: { poll: { timeout: 900_000, interval: 250 } },
  },
});
