import { posix } from "node:path";
import { expect, test } from "vitest";
import type { StartingFiles } from "../../../src/workspace/checkout/starting-files.ts";
import { questionFor } from "../../../src/workspace/setup/instructions.ts";
import { firstChoice, planFromManifests } from "../../../src/workspace/setup/plan.ts";

type Files = Record<string, string | object>;

function repository(files: Files, part = ""): StartingFiles {
  const paths = Object.keys(files);
  const text = (file: string | object) => (typeof file === "string" ? file : JSON.stringify(file));
  return {
    paths,
    inPart: paths.filter((path) => path.startsWith(part)),
    folders: part ? [part, posix.dirname(part), ""] : [""],
    shown: (path: string) => posix.relative(`/${part}`, `/${path}`),
    texts: async (wanted: string[]) => wanted.map((path) => text(files[path])),
  } as StartingFiles;
}

const NODE = { devDependencies: { mocha: "10" }, scripts: { test: "mocha" } };
const PROJECT = '[project]\nname = "shop"\n';
const PYTEST = "python3 -m pytest";

test.each<[string, Files, string | RegExp, string]>([
  [
    "npm",
    { "package.json": NODE, "package-lock.json": "" },
    /^npm ci --ignore-scripts/,
    "npm test",
  ],
  ["npm with no lock", { "package.json": NODE }, /^npm install --ignore-scripts/, "npm test"],
  [
    "the pnpm that wrote the lock",
    { "package.json": NODE, "pnpm-lock.yaml": "lockfileVersion: '6.0'" },
    "pnpm@8 && pnpm install --frozen-lockfile --ignore-scripts",
    "npm test",
  ],
  [
    "Yarn 1",
    { "package.json": NODE, "yarn.lock": "# yarn lockfile v1" },
    /yarn@1 .*yarn install --frozen-lockfile --ignore-scripts/,
    "npm test",
  ],
  [
    "the Yarn that is named",
    { "package.json": { ...NODE, packageManager: "yarn@4.1.0+sha.1" }, ".yarnrc.yml": "" },
    "cli-dist@4.1.0 && yarn install --immutable --mode=skip-build",
    "yarn test",
  ],
  [
    "uv",
    {
      "pyproject.toml": `${PROJECT}[dependency-groups]\ntests=["pytest"]\ndocs=["x"]`,
      "uv.lock": "",
    },
    /uv sync --frozen .* --no-default-groups --group tests --no-install-workspace/,
    PYTEST,
  ],
  [
    "Poetry",
    {
      "pyproject.toml": '[tool.poetry.group.test]\noptional=true\ndependencies={pytest="7"}',
      "poetry.lock": "",
    },
    "poetry install --no-interaction --no-root --with test",
    PYTEST,
  ],
  [
    "an extra for tests, and not the one for development",
    { "pyproject.toml": `${PROJECT}[project.optional-dependencies]\ntests=["a"]\ndev=["b"]` },
    /install -e '\.\[tests\]' pytest$/,
    PYTEST,
  ],
  [
    "a group that includes another",
    { "pyproject.toml": `${PROJECT}[dependency-groups]\nb=["x>1"]\ndev=[{include-group="b"}]` },
    /install -e \. 'x>1' pytest$/,
    PYTEST,
  ],
  [
    "tox",
    {
      "setup.py": "",
      "ci/list.txt": "",
      "tox.ini":
        "[testenv]\nextras = a, b\ndeps =\n  mock\n  py27: six\n  -r{toxinidir}/ci/list.txt\n",
    },
    /install -e '\.\[a,b\]' -r ci\/list.txt mock pytest$/,
    PYTEST,
  ],
  [
    "a Django site",
    { "requirements.txt": "django", "requirements-dev.txt": "", "manage.py": "" },
    /install -r requirements.txt -r requirements-dev.txt pytest$/,
    "python3 manage.py test",
  ],
  [
    "Python beside a package.json for its formatter",
    { "pyproject.toml": PROJECT, "test_a.py": "", "package.json": NODE },
    /^python3 -m venv [^\n]*pytest$/,
    PYTEST,
  ],
  [
    "a project in a folder, and not an example",
    { "api/go.mod": "require a v1", "api/a_test.go": "", "examples/a/package.json": NODE },
    /^\(cd \.\/api && go mod download\)$/,
    "cd ./api && go test ./...",
  ],
  ["Cargo", { "Cargo.toml": '[dev-dependencies]\na = "1"' }, /^cargo fetch$/, "cargo test"],
  ["Maven", { "pom.xml": "" }, "-Dmaven.surefire.debug=-version", "mvn -B test"],
  ["Go with no dependencies", { "go.mod": "module a" }, /^$/, "go test ./..."],
])("%s", async (_name, files, setup, command) => {
  const plan = await planFromManifests(repository(files));
  expect(firstChoice(plan)).toMatch(setup);
  expect(plan.test).toBe(command);
});

test("a package of a monorepo is installed from the top", async () => {
  const files = {
    "package.json": { workspaces: ["apps/*"] },
    "package-lock.json": "",
    "apps/web/package.json": NODE,
  };
  const plan = await planFromManifests(repository(files, "apps/web"));
  expect(firstChoice(plan)).toMatch(/^\(cd \.\/\.\.\/\.\. && npm ci /);
  expect(plan.test).toBe("npm test");
});

test.each<Files>([
  { "pyproject.toml": "[tool.ruff]\nline-length = 99" },
  { "package.json": "{ broken" },
  { "requirements.txt": "# none yet" },
])("%j installs nothing", async (files) => {
  expect((await planFromManifests(repository(files))).projects).toEqual([]);
});

test("a model is asked only when something is lacking and the instructions name a command", async () => {
  const lacking = { setup: true, test: true, failure: undefined };
  const ci = repository({ ".github/workflows/ci.yml": "- run: pip install six" });
  expect((await questionFor(ci, lacking))?.text).toContain("pip install six");
  expect(await questionFor(ci, { ...lacking, setup: false, test: false })).toBeUndefined();
  expect(await questionFor(repository({ "README.md": "A shop." }), lacking)).toBeUndefined();
});
