/** Makes Python load the workspace's code before any installed copy, and sees whether it did. */
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { entryAt } from "../commands/workspace-files.ts";
import { quote } from "../sandbox/shell-words.ts";
import { writeLine } from "./runners/runner.ts";

/** How the names of the files begin that hold the path of a copy. */
export const COPY_REPORT = "installed-copy";

const MANIFESTS = ["pyproject.toml", "setup.py", "setup.cfg"];
const SOURCE_FOLDERS = ["src", "lib", "python"];

/** Python runs a module of this name when it starts. */
const siteCustomize = (roots: string[], report: string): string => `import atexit
import importlib.machinery
import os
import sys

roots = ${JSON.stringify(roots)}  # noqa
os.environ.setdefault("TROUPE_PYTHON_PID", str(os.getpid()))
# After the standard library, and before all that is installed.
at = [i for i, each in enumerate(sys.path) if each.endswith("-packages")]
at = at[0] if at else len(sys.path)
sys.path[at:at] = roots


@atexit.register
def report_copies(real=os.path.realpath):
    for name, module in list(sys.modules.items()):
        try:
            path = object.__getattribute__(module, "__dict__")["__file__"]
            ending = path[path.rindex(os.sep + name.replace(".", os.sep)):]
            own = [root + ending for root in roots]
            own = [real(each) for each in own if os.path.isfile(each)]
            if own and real(path) not in own and "-packages" in path:
                with open(${JSON.stringify(report)}, "w") as file:  # noqa
                    file.write(path)
        except Exception:
            pass


# This module hides any other of its name, such as the project's or the machine's.
others = [each for each in sys.path if each != os.path.dirname(__file__)]
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
if hidden and hidden.origin:
    scope = {"__name__": __name__, "__file__": hidden.origin}
    exec(hidden.loader.get_code("sitecustomize"), scope)
`;

/** Shell lines for one run. `folders` may hold Python projects. */
export async function ownPythonLines(
  root: string,
  folders: string[],
  scratch: string,
): Promise<string[]> {
  const roots = (await Promise.all(folders.map((folder) => sourceRoots(root, folder)))).flat();
  const site = join(scratch, "python");
  return [
    `mkdir ${quote(site)}`,
    writeLine(join(site, "sitecustomize.py"), siteCustomize(roots, join(scratch, COPY_REPORT))),
    `export PYTHONPATH=${quote(site)}"\${PYTHONPATH:+:$PYTHONPATH}"`,
  ];
}

async function sourceRoots(root: string, folder: string): Promise<string[]> {
  const namesIn = async (path: string): Promise<string[]> =>
    (await entryAt(root, path))?.isDirectory() ? readdir(path) : [];
  const names = await namesIn(folder);
  if (!MANIFESTS.some((name) => names.includes(name))) return [];
  const roots: string[] = [];
  for (const name of SOURCE_FOLDERS) {
    const inside = await namesIn(join(folder, name));
    // With an __init__.py, the folder is itself the package.
    if (inside.length > 0 && !inside.includes("__init__.py")) roots.push(join(folder, name));
  }
  return [...roots, folder];
}
