import { parse as parseToml } from "smol-toml";
import { at, type Folder, keysOf, parsed, stringsOf } from "./manager.ts";

/** What a Python project's manifests say that its tests need. */
export interface PythonNeeds {
  pyproject: unknown;
  /** It can be installed itself. */
  isPackage: boolean;
  /** What the project needs to run, where installing it does not bring that. */
  runtime: { files: string[]; packages: string[] };
  extras: string[];
  groups: string[];
  /** Requirements files for the tests. */
  files: string[];
  /** The groups' packages, and those that tox, Hatch and the like list. */
  packages: string[];
}

const FOR_TESTS = /^(unit[-_]?)?test(s|ing)?$/i;
const FOR_DEVELOPMENT = /^dev(el|elop|elopment)?$/i;
const RUNTIME_FILE = /^requirements(\/(base|common|main|prod))?\.txt$/;
/** Each captures what the file is for. */
const REQUIREMENTS_FILE =
  /^requirements[-_./](\w+)\.txt$|^(\w+)[-_/]requirements\.txt$|^requirements\/requirements[-_](\w+)\.txt$/;

export async function readNeeds(folder: Folder): Promise<PythonNeeds> {
  const pyproject = parsed(parseToml, await folder.text("pyproject.toml"));
  const tool = at(pyproject, "tool");
  const setup = `${await folder.text("setup.cfg")}\n${await folder.text("setup.py")}`;
  const tox = await readTox(folder, tool);
  const groups = groupsOf(pyproject);
  const extras = [
    ...keysOf(at(pyproject, "project", "optional-dependencies")),
    ...keysOf(at(tool, "poetry", "extras")),
    // pip only warns of an extra that does not exist.
    ...((setup.includes("extras_require") && setup.match(/(?<=^|["'])\w+(?=["']?\s*[:=])/gm)) ||
      []),
  ];
  const purposeOf = (file: string): string => REQUIREMENTS_FILE.exec(file)?.slice(1).join("") ?? "";
  const purposes = [...extras, ...groups.keys(), ...folder.files.map(purposeOf)];
  // What is for development brings linters and documentation too, so it is only the second choice.
  const wanted = purposes.some((name) => FOR_TESTS.test(name)) ? FOR_TESTS : FOR_DEVELOPMENT;
  const chosen = (names: string[], byTox: string[]): string[] =>
    unique(names.filter((name) => wanted.test(name) || byTox.includes(name)));
  const chosenGroups = chosen([...groups.keys()], tox.groups);
  if (chosenGroups.length === 0 && groups.has("dev")) chosenGroups.push("dev");
  const isDeclared = ["project", "build-system"].some((key) => at(pyproject, key));
  const isPackage =
    (isDeclared || Boolean(at(tool, "poetry")) || folder.has("setup.py")) &&
    at(tool, "uv", "package") !== false &&
    at(tool, "poetry", "package-mode") !== false;
  return {
    pyproject,
    isPackage,
    runtime: {
      files: folder.files.filter((file) => RUNTIME_FILE.test(file)),
      packages: [
        ...stringsOf(at(pyproject, "project", "dependencies")),
        ...keysOf(at(tool, "poetry", "dependencies")).filter((name) => name !== "python"),
      ],
    },
    extras: unique([...chosen(extras, []), ...tox.extras]),
    groups: chosenGroups,
    files: unique([
      ...folder.files.filter((file) => wanted.test(purposeOf(file))),
      ...tox.files.filter(folder.has),
    ]),
    packages: unique([
      ...chosenGroups.flatMap((name) => groups.get(name) ?? []),
      ...tox.packages,
      ...hatchPackages(at(tool, "hatch", "envs")),
    ]),
  };
}

/** Each group's packages, from the standard table and from the tools' own older ones. */
function groupsOf(pyproject: unknown): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  const add = (name: string, packages: string[]): void => {
    if (packages.length > 0) groups.set(name, [...(groups.get(name) ?? []), ...packages]);
  };
  const standard = at(pyproject, "dependency-groups");
  const expand = (name: string, path: string[]): string[] =>
    [at(standard, name) ?? []].flat().flatMap((entry) => {
      if (typeof entry === "string") return [entry];
      const included = String(at(entry, "include-group"));
      return path.includes(included) ? [] : expand(included, [...path, included]);
    });
  for (const name of keysOf(standard)) add(name, expand(name, [name]));
  const tool = at(pyproject, "tool");
  for (const name of keysOf(at(tool, "poetry", "group"))) {
    add(name, keysOf(at(tool, "poetry", "group", name, "dependencies")));
  }
  for (const name of keysOf(at(tool, "pdm", "dev-dependencies"))) {
    add(name, stringsOf(at(tool, "pdm", "dev-dependencies", name)));
  }
  add("dev", keysOf(at(tool, "poetry", "dev-dependencies")));
  add("dev", stringsOf(at(tool, "uv", "dev-dependencies")));
  return groups;
}

function hatchPackages(envs: unknown): string[] {
  const env = at(envs, "hatch-test") ?? at(envs, "test") ?? at(envs, "default");
  return ["dependencies", "extra-dependencies"].flatMap((key) => stringsOf(at(env, key)));
}

/** The settings of tox's plain test environment, without those for one factor or substitution. */
async function readTox(
  folder: Folder,
  tool: unknown,
): Promise<Record<"extras" | "groups" | "files" | "packages", string[]>> {
  const toml = at(
    parsed(parseToml, await folder.text("tox.toml")) ?? at(tool, "tox"),
    "env_run_base",
  );
  const ini = (await folder.text("tox.ini")) || String(at(tool, "tox", "legacy_tox_ini"));
  const [, section = ""] = /^\[testenv\]\s*\n((?:(?!\[).*\n?)*)/m.exec(ini) ?? [];
  const values = (key: string): string[] => {
    const [, lines = ""] = new RegExp(`^${key} *=(.*(?:\\n[ \\t#].*)*)`, "m").exec(section) ?? [];
    return [...stringsOf(at(toml, key)), ...lines.split("\n")]
      .map((line) => line.replace(/(^|\s)#.*|\{tox_?(inidir|root)\}\//g, "").trim())
      .filter((line) => line && !/[{}]|^[\w!,.-]+ *:/.test(line));
  };
  const names = (key: string): string[] => values(key).flatMap((line) => line.split(/\s*,\s*/));
  const deps = values("deps");
  return {
    extras: names("extras"),
    groups: names("dependency_groups"),
    files: deps.flatMap((line) => /^-r\s*(\S+)$/.exec(line)?.[1] ?? []),
    packages: deps.filter((line) => /^\w/.test(line)),
  };
}

function unique(values: string[]): string[] {
  return [...new Set(values)];
}
