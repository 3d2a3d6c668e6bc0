import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** `npm test` runs in the mode `everyday`, which leaves these files to `npm run test:full`. */
const FULL_SUITE_ONLY = [
  "tests/bots/library/page.test.ts",
  "tests/chaos/chaos.test.ts",
  "tests/cli/cluster-mistakes.test.ts",
  "tests/cli/package.test.ts",
  "tests/e2e/cluster.test.ts",
  "tests/e2e/console*.test.ts",
  "tests/e2e/operator.test.ts",
  "tests/tools/browser/*.test.ts",
];

const SLOWEST_FOLDERS = ["chaos", "e2e", "eval", "cli", "bots", "workspace", "tools"];

/** Vitest starts with the largest files, but the slowest are short ones that start processes. */
class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      SLOWEST_FOLDERS.toReversed().findIndex((folder) => moduleId.includes(`/tests/${folder}/`));
    return (await super.sort(files)).sort((a, b) => rank(b) - rank(a));
  }
}

export default defineConfig(({ mode }) => ({
  test: {
    include: ["tests/**/*.test.ts"],
    exclude: ["tests/live/**", ...(mode === "everyday" ? FULL_SUITE_ONLY : [])],
    env: { TROUPE_TEST_SUITE: mode === "everyday" ? "everyday" : "full" },
    globalSetup: "tests/support/global-setup.ts",
    setupFiles: "tests/support/after-each-file.ts",
    // Loading the source again for each file would cost more than most files' tests.
    isolate: false,
    // More than the cores, because tests often wait for other processes.
    maxWorkers: availableParallelism() + 2,
    sequence: { sequencer: SlowestFirst },
    // Generous, because tests start real processes and wait for conditions, never for fixed times.
    testTimeout: 300_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 120_000, interval: 25 } },
  },
}));
