import { quote } from "../sandbox/shell-words.ts";
import { MAVEN_PREPARE } from "./managers/compiled.ts";
import { chain } from "./managers/manager.ts";
import { REBUILD } from "./managers/node.ts";

export const MANAGERS = ["pip", "npm", "go", "cargo", "maven"] as const;

interface PackageManager {
  /** A name with an optional version: never an option, a path or an address. */
  pattern: RegExp;
  example: string;
  /** The files that list a project's dependencies. */
  manifests: RegExp;
  manifestName: string;
  /** `files` are those in the folder where the script runs. */
  add(packages: string, files: string[]): string;
  fromManifest(files: string[]): string;
  /** The install scripts that those two left out, to run with no network. */
  scripts?(files: string[], isFromManifest: boolean): string;
}

const REQUIREMENTS = /^(requirements([-_](dev|tests?))?|(dev|test)[-_]requirements)\.txt$/;
const PIP_VERSION = String.raw`(===?|[<>~!]=|[<>]) *[\w.*+!-]+`;
const IS_YARN_1 = "yarn --version | grep -q '^1\\.'";
const ARCHIVE = /\.(whl|zip|tar|tgz|gz|bz2|xz)$/i;

export const PACKAGE_MANAGERS: Record<(typeof MANAGERS)[number], PackageManager> = {
  pip: {
    pattern: new RegExp(
      String.raw`^[A-Za-z0-9][\w.-]*(\[[\w.,-]+\])?( *${PIP_VERSION}( *, *${PIP_VERSION})*)?$`,
    ),
    example: '"requests" or "flask>=3,<4"',
    manifests: new RegExp(String.raw`${REQUIREMENTS.source}|^(pyproject\.toml|setup\.py)$`),
    manifestName: "requirements.txt or pyproject.toml",
    add: (packages) => `pip install --progress-bar off ${packages}`,
    fromManifest(files) {
      const lists = files.filter((file) => REQUIREMENTS.test(file)).map((file) => `-r ${file}`);
      return `pip install --progress-bar off ${lists.join(" ") || "-e ."}`;
    },
  },
  npm: {
    pattern: /^(@[a-z0-9][\w.-]*\/)?[A-Za-z0-9][\w.-]*(@[\w^~<>=*][\w.^~<>=*+ -]*)?$/,
    example: '"vitest" or "@types/node@20"',
    manifests: /^package\.json$/,
    manifestName: "package.json",
    // Without a manifest here, npm would install into the nearest folder above that has one.
    add: (packages, files) =>
      fetchWithOwnManager(files, `add ${packages}`) +
      `npm install --ignore-scripts ${files.includes("package.json") ? "" : "--prefix . "}${packages}`,
    fromManifest: (files) => `${fetchWithOwnManager(files, "install")}npm install --ignore-scripts`,
    scripts: (files, isFromManifest) => {
      const withNpm = chain(REBUILD.npm, isFromManifest && "npm run prepare --if-present");
      const yarn = `if ${IS_YARN_1}; then ${withNpm}; else ${REBUILD.yarn}; fi`;
      return byOwnManager(files, { pnpm: REBUILD.pnpm, yarn }) + withNpm;
    },
  },
  go: {
    pattern: /^[a-z0-9][a-z0-9-]*(\.[a-z0-9-]+)+(\/\w[\w.~-]*)*(@\w[\w.+-]*)?$/,
    example: '"github.com/google/uuid" or "golang.org/x/text@v0.14.0"',
    manifests: /^go\.mod$/,
    manifestName: "go.mod",
    add: (packages) => `go get ${packages}`,
    fromManifest: () => "go mod tidy",
  },
  cargo: {
    pattern: /^[A-Za-z][\w-]*(@[\d^~=][\w.*+-]*)?$/,
    example: '"rand" or "serde@1"',
    manifests: /^Cargo\.toml$/,
    manifestName: "Cargo.toml",
    add: (packages) => `cargo add ${packages} && cargo fetch`,
    fromManifest: () => "cargo fetch",
  },
  maven: {
    pattern: /^\w[\w.-]*:\w[\w.-]*:\w[\w.-]*$/,
    example: '"junit:junit:4.13.2"',
    manifests: /^pom\.xml$/,
    manifestName: "pom.xml",
    add: (packages) =>
      `for artifact in ${packages}; do mvn -B -q dependency:get "-Dartifact=$artifact" || exit; done; ` +
      "echo 'Downloaded. List them in pom.xml, then call install_packages without packages.'",
    fromManifest: () => MAVEN_PREPARE,
  },
};

/** npm would undo the layout of pnpm or Yarn, and leave their lock file behind. */
function byOwnManager(files: string[], scripts: Record<"pnpm" | "yarn", string>): string {
  const name = files.includes("pnpm-lock.yaml") ? "pnpm" : files.includes("yarn.lock") && "yarn";
  return name ? `command -v ${name} >/dev/null && { ${scripts[name]}; exit; }; ` : "";
}

function fetchWithOwnManager(files: string[], args: string): string {
  return byOwnManager(files, {
    pnpm: `pnpm ${args} --ignore-scripts`,
    yarn: `yarn ${args} $(${IS_YARN_1} && echo --ignore-scripts || echo --mode=skip-build)`,
  });
}

export function isPackageName(manager: PackageManager, name: string): boolean {
  return name.length <= 200 && manager.pattern.test(name) && !ARCHIVE.test(name);
}

export function addScript(manager: PackageManager, packages: string[], files: string[]): string {
  return manager.add(packages.map(quote).join(" "), files);
}
