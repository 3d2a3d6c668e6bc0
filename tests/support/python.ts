/** The teams' tests run real pytest and draw real charts, with packages in a folder of their own. */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { quote } from "../../src/workspace/sandbox/shell-words.ts";

const PACKAGES = ["pytest", "matplotlib"];
const CACHE = fileURLToPath(new URL("../../node_modules/.cache/troupe-tests", import.meta.url));
const DESCRIBE = "import sys; print(sys.base_prefix); print(sys.implementation.cache_tag)";
const LIST_MISSING =
  "import sys, importlib.util as u; print(*(p for p in sys.argv[1:] if not u.find_spec(p)))";

/** Puts a `python3` that has the packages first on the PATH, where the sandbox finds it too. */
export function setUpPython(): void {
  const described = spawnSync("python3", ["-I", "-c", DESCRIBE], { encoding: "utf8" });
  if (described.status !== 0) throw new Error("The tests need python3 on the PATH, with pip.");
  const [prefix, version] = described.stdout.split("\n");
  // The sandbox uses neither a virtual environment nor the packages in HOME.
  const python = join(prefix, "bin/python3");
  const [bin, lib] = ["bin", "lib"].map((name) => join(CACHE, version, name));
  for (const folder of [bin, lib]) mkdirSync(folder, { recursive: true });

  const start = `PYTHONPATH=\${PYTHONPATH:+$PYTHONPATH:}${quote(lib)} exec ${quote(python)}`;
  const programs = { python3: start, python: start, pytest: `${start} -m pytest` };
  for (const [name, line] of Object.entries(programs))
    writeFileSync(join(bin, name), `#!/bin/sh\n${line} "$@"\n`, { mode: 0o755 });

  const missing = execFileSync(join(bin, "python3"), ["-s", "-c", LIST_MISSING, ...PACKAGES], {
    encoding: "utf8",
  }).trim();
  if (missing) install(python, missing.split(" "), lib);
  // An interpreter whose own folder is not on the PATH would be put first by the sandbox.
  process.env.PATH = [bin, process.env.PATH, dirname(python)].join(delimiter);
}

function install(python: string, packages: string[], folder: string): void {
  console.warn(`Installing ${packages.join(" and ")} for the tests, in ${folder}.`);
  const pip = [
    "-m",
    "pip",
    "install",
    "--quiet",
    "--no-warn-conflicts",
    "--upgrade",
    "--target",
    folder,
    ...packages,
  ];
  const env = { ...process.env, PIP_ROOT_USER_ACTION: "ignore" };
  if (spawnSync(python, pip, { env, stdio: ["ignore", 2, 2] }).status === 0) return;
  throw new Error("pip failed: see above. On Debian, `sudo apt-get install python3-pip` gets it.");
}
