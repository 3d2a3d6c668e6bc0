import type { TestProject } from "vitest/node";
import { CHROMIUM, findOnPath, hasSandbox, INITDB, maySkip } from "./needs.ts";
import { setUpPython } from "./python.ts";

const TOOLCHAINS = ["go", "cargo", "javac"];

/** Sets up what it can, and says first and last which tests this machine cannot run. */
export default function setUp({ config }: TestProject): () => void {
  setUpPython();
  const isFull = config.env.TROUPE_TEST_SUITE !== "everyday";
  const missing = [
    !hasSandbox &&
      "the sandbox: `sudo apt-get install bubblewrap socat`, or see docs/repositories.md if they are there",
    isFull && !INITDB && "PostgreSQL: `sudo apt-get install postgresql`",
    isFull && !CHROMIUM && "the browser: `sudo apt-get install chromium`",
  ].filter(Boolean);
  if (missing.length > 0 && !maySkip) throw new Error(`The tests need ${missing.join("; ")}`);
  if (isFull) missing.push(...TOOLCHAINS.filter((program) => !findOnPath(program)));

  const warn = () => {
    for (const need of missing) console.warn(`SKIPPED: the tests that need ${need}`);
  };
  warn();
  return warn;
}
