import { posix } from "node:path";
import type { StartingFiles } from "../checkout/starting-files.ts";
import { quote } from "../sandbox/shell-words.ts";

const PACKAGE = /^((?:src|lib)\/)?(\w+)\/__init__\.py$|^(src\/)(\w+)\.py$/;
const NOT_SHIPPED = /^(tests?|testing|docs?|examples?|scripts|tools|bench\w*|src|lib|__\w+__)$/;

/**
 * Prints each folder whose package Python would load from somewhere else, or from a `src` folder
 * not at all. It imports nothing of the project, and leaves the standard library's names alone.
 */
const PROBE = `
import importlib.util, os, sys
del sys.path[0]
for folder, name in zip(sys.argv[1::2], sys.argv[2::2]):
    spec = importlib.util.find_spec(name)
    origin = spec and spec.origin and os.path.realpath(spec.origin)
    if name in getattr(sys, "stdlib_module_names", ()): continue
    own = os.path.join(os.path.realpath(folder), name)
    if not origin.startswith(own) if origin else folder != ".": print("foreign:" + folder)
`;

/**
 * The Python folders, from the working folder, that must lead PYTHONPATH for commands to load this
 * tree's code, and not a copy that the machine has or that an install made.
 */
export async function shadowedFolders(
  files: StartingFiles,
  run: (script: string) => Promise<{ output: string }>,
): Promise<string[]> {
  const packages = files.inPart.flatMap((path) => {
    if (!path.endsWith(".py")) return [];
    const [, folder, name, moduleFolder, module] = PACKAGE.exec(files.shown(path)) ?? [];
    const found = name ?? module;
    return found && !NOT_SHIPPED.test(found)
      ? [posix.join(folder ?? moduleFolder ?? "", "."), found]
      : [];
  });
  if (packages.length === 0) return [];
  const { output } = await run(`python3 -c ${quote(PROBE)} ${packages.join(" ")}`);
  return [...new Set(output.match(/(?<=^foreign:)(src|lib|\.)$/gm))];
}
