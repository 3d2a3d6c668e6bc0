import { parse as parseToml } from "smol-toml";
import { pathFrom } from "../../files/paths.ts";
import { quote } from "../../sandbox/shell-words.ts";
import {
  at,
  chain,
  type Folder,
  type Install,
  keysOf,
  type Manager,
  parsed,
  stringsOf,
} from "./manager.ts";
import { type PythonNeeds, readNeeds } from "./python-needs.ts";

const PIP = ".venv/bin/python -m pip install";
const LOCKS = ["uv.lock", "poetry.lock", "pdm.lock"];
/** Most machines have at least this Python 3. */
const COMMON_MINOR = 10;

export const python: Manager = {
  manifests: /^(pyproject\.toml|setup\.py|Pipfile\.lock|([\w-]+[-_])?requirements[\w.-]*\.txt)$/,
  sources: /\.py$/,
  async read(folder) {
    const needs = await readNeeds(folder);
    const pipenv = pipenvPackages(await folder.text("Pipfile.lock"));
    const files = [...needs.runtime.files, ...needs.files];
    const listed = (await Promise.all(files.map(folder.text))).join("\n");
    const hasWork = needs.isPackage || /^\s*[^\s#]/m.test(listed) || LOCKS.some(folder.has);
    if (!hasWork && needs.packages.length + needs.runtime.packages.length + pipenv.length === 0) {
      return undefined;
    }
    const venv = createVenv(needs);
    const locked = await readLock(folder);
    const pip = (...words: string[][]): string => {
      const all = [...(locked.write ? ["-c", ".venv/locked.txt"] : []), ...words.flat()];
      return chain(locked.write, `${PIP} ${all.map(quote).join(" ")}`);
    };
    const fromFiles = (names: string[]): string[] => names.flatMap((name) => ["-r", name]);
    const forTests = [
      ...fromFiles(needs.files),
      ...new Set([...needs.packages, ...pipenv, "pytest"]),
    ];
    const runtime = fromFiles(needs.runtime.files);
    const extras = needs.extras.length > 0 ? `[${needs.extras.join(",")}]` : "";
    const itself = needs.isPackage ? ["-e", `.${extras}`] : needs.runtime.packages;
    const fromExtras = needs.extras.flatMap((name) =>
      stringsOf(at(needs.pyproject, "project", "optional-dependencies", name)),
    );
    // This needs no ensurepip, which Debian leaves out, and no pytest in the registry.
    const onMachine = `${venv} --without-pip --system-site-packages`;
    const installs: Install[] = [
      ...(folder.nearest(["uv.lock"]) ? [withUv(needs, venv, locked)] : []),
      ...(folder.has("poetry.lock") ? [withPoetry(needs, venv, locked)] : []),
      { fetch: chain(venv, pip(itself, runtime, forTests)) },
      { fetch: chain(onMachine, pip(itself, runtime, forTests)) },
    ];
    if (needs.isPackage && needs.runtime.packages.length + runtime.length > 0) {
      installs.push({
        fetch: chain(venv, pip(needs.runtime.packages, runtime, fromExtras, forTests)),
        caveat: "The project itself could not be installed, only its dependencies.",
      });
    }
    if (needs.isPackage && (extras || forTests.length > 1)) {
      installs.push({
        fetch: chain(venv, pip(["-e", "."], runtime, ["pytest"])),
        caveat: "The packages that only the tests need could not be installed.",
      });
    }
    return {
      // An environment that lacks its packages would only hide the machine's.
      installs: installs.map((install) => ({ ...install, undo: "rm -rf .venv" })),
      test: await testCommand(folder, listed),
    };
  },
};

function createVenv({ pyproject }: PythonNeeds): string {
  const range =
    at(pyproject, "project", "requires-python") ??
    at(pyproject, "tool", "poetry", "dependencies", "python");
  const minor = Number(/(?:>=|\^|~=|==) *3\.(\d+)/.exec(String(range))?.[1] ?? 0);
  if (minor <= COMMON_MINOR) return "python3 -m venv .venv";
  const isNewEnough = `python3 -c 'import sys; sys.exit(sys.version_info < (3, ${minor}))'`;
  const name = `"$(${isNewEnough} && echo python3 || echo python3.${minor})"`;
  return `PYENV_VERSION=3.${minor} ${name} -m venv .venv`;
}

function withUv(
  { pyproject, groups, extras, packages }: PythonNeeds,
  venv: string,
  locked: Locked,
): Install {
  const known = (names: string[], ...table: string[]): string[] =>
    names.filter((name) => at(pyproject, ...table, name));
  const chosen = known(groups, "dependency-groups");
  const sync = [
    'UV_PROJECT_ENVIRONMENT="$PWD/.venv" uv sync --frozen --inexact --python .venv',
    ...(at(pyproject, "tool", "uv", "workspace") ? ["--all-packages"] : []),
    // The default groups often bring linters and type checkers, several times the size of the rest.
    ...(chosen.length > 0 && packages.some((each) => /^pytest\b/.test(each))
      ? ["--no-default-groups"]
      : []),
    ...chosen.map((name) => `--group ${quote(name)}`),
    ...known(extras, "project", "optional-dependencies").map((name) => `--extra ${quote(name)}`),
  ].join(" ");
  // Installing the build's own needs anywhere puts them in uv's cache, for the step with no network.
  const requires = stringsOf(at(pyproject, "build-system", "requires"));
  const forBuild = [...requires, "setuptools", "wheel", "editables~=0.3"].map(quote).join(" ");
  return {
    fetch: chain(
      "{ command -v uv || pip install uv; }",
      venv,
      `${sync} --no-install-workspace`,
      `uv pip install --python .venv --target "$(mktemp -d)" ${forBuild}`,
      ensurePytest(locked),
    ),
    build: `${sync} --offline`,
  };
}

function withPoetry(needs: PythonNeeds, venv: string, locked: Locked): Install {
  const { pyproject, groups, extras } = needs;
  const optional = groups.filter((name) =>
    at(pyproject, "tool", "poetry", "group", name, "optional"),
  );
  const install = 'VIRTUAL_ENV="$PWD/.venv" poetry install --no-interaction';
  const choices = [
    ...optional.map((name) => ` --with ${quote(name)}`),
    ...extras.map((name) => ` --extras ${quote(name)}`),
  ];
  return {
    fetch: chain(
      "{ command -v poetry || pip install poetry; }",
      venv,
      `${install} --no-root${choices.join("")}`,
      ensurePytest(locked),
    ),
    build: needs.isPackage ? `${install} --only-root` : undefined,
  };
}

/** The lock file may have pytest in a group that was not chosen, or not at all. */
function ensurePytest({ pytest }: Locked): string {
  return `{ [ -x .venv/bin/pytest ] || ${PIP} ${pytest.map(quote).join(" ") || "pytest"}; }`;
}

/** Prints the version of each package of a lock file that has only one. */
const SINGLE_VERSIONS = `awk -F'"' '/^name = /{n=$2} /^version = "/{c[n]++; v[n]=$2} END{for(n in c) if(c[n]==1) print n"=="v[n]}'`;

interface Locked {
  /** Writes constraints for pip, which can follow a mirror where a lock file's own addresses cannot. */
  write?: string;
  pytest: string[];
}

async function readLock(folder: Folder): Promise<Locked> {
  const lockFolder = LOCKS.some(folder.has) ? folder : folder.nearest(["uv.lock"]);
  const name = lockFolder && LOCKS.find(lockFolder.has);
  if (!name) return { pytest: [] };
  const packages = [at(parsed(parseToml, await lockFolder.text(name)), "package") ?? []].flat();
  const pins = packages.map((entry) => {
    const markers = stringsOf(at(entry, "resolution-markers") ?? at(entry, "markers"));
    const condition = markers.map((marker) => marker.replaceAll("'", '"')).join(" or ");
    const pin = `${at(entry, "name")}==${at(entry, "version")}${condition && `; ${condition}`}`;
    return { name: at(entry, "name"), pin, condition };
  });
  const forked = pins.filter(
    (one) => one.condition && pins.some((other) => other !== one && other.name === one.name),
  );
  const path = pathFrom(folder.path, `${lockFolder.path}/${name}`);
  return {
    write: chain(
      `${SINGLE_VERSIONS} ${quote(path)} >.venv/locked.txt`,
      forked.length > 0 &&
        `printf '%s\\n' ${forked.map(({ pin }) => quote(pin)).join(" ")} >>.venv/locked.txt`,
    ),
    pytest: pins.filter((one) => one.name === "pytest").map(({ pin }) => pin),
  };
}

function pipenvPackages(text: string): string[] {
  const lock = parsed(JSON.parse, text);
  return ["default", "develop"].flatMap((section) =>
    keysOf(at(lock, section)).flatMap((name) => {
      const [version, markers] = ["version", "markers"].map((key) => at(lock, section, name, key));
      return version ? [`${name}${version}${markers ? `; ${markers}` : ""}`] : [];
    }),
  );
}

/** pytest also runs unittest's tests, but not those that need a script to configure them first. */
async function testCommand(folder: Folder, requirements: string): Promise<string> {
  const settings = await Promise.all(["pyproject.toml", "setup.cfg", "tox.ini"].map(folder.text));
  const usesPytest =
    folder.has("pytest.ini") || [requirements, ...settings].some((text) => /\bpytest\b/.test(text));
  const script = ["runtests.py", "tests/runtests.py", "manage.py"].find(folder.has);
  if (usesPytest || !script) return "python3 -m pytest";
  return `python3 ${script}${script === "manage.py" ? " test" : ""}`;
}
