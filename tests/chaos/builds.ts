/** Copies of the build with one safeguard taken out, to show that the fault run can fail. */
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MAIN } from "../support/serve.ts";

/** The function that is each safeguard, and what it answers at once in the copy. */
const PATCHES = {
  dedup: { file: "store/inbox.js", name: "isRedelivery", answer: "false" },
  lookup: {
    file: "delivery/send/post-once.js",
    name: "lookUpBeforeResend",
    answer: "undefined",
  },
};

export type Safeguard = keyof typeof PATCHES;
export const SAFEGUARDS = Object.keys(PATCHES) as Safeguard[];

/** Gives the copy's `troupe` command. */
export function buildWithout(safeguard: Safeguard, folder: string): string {
  const root = join(dirname(MAIN), "..", "..");
  const copy = join(folder, "build");
  cpSync(join(root, "dist"), join(copy, "dist"), { recursive: true });
  cpSync(join(root, "package.json"), join(copy, "package.json"));
  for (const name of ["node_modules", "config"]) symlinkSync(join(root, name), join(copy, name));
  const { file, name, answer } = PATCHES[safeguard];
  const path = join(copy, "dist", file);
  const code = readFileSync(path, "utf8");
  const opening = new RegExp(`async function ${name}\\([^)]*\\) \\{`);
  if (!opening.test(code)) {
    throw new Error(
      `The patch for "${safeguard}" no longer applies: dist/${file} has no async function ${name}. ` +
        "Mend PATCHES in tests/chaos/builds.ts.",
    );
  }
  writeFileSync(path, code.replace(opening, `$& return ${answer};`));
  return join(copy, "dist", "cli", "main.js");
}
