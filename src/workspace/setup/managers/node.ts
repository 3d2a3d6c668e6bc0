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

const NPM_LOCKS = ["package-lock.json", "npm-shrinkwrap.json"];
const LOCKS = [...NPM_LOCKS, "pnpm-lock.yaml", "yarn.lock", "pnpm-workspace.yaml"];
const DEPENDENCIES = ["dependencies", "devDependencies", "optionalDependencies", "workspaces"];
const INSTALL_SCRIPTS = ["preinstall", "install", "postinstall", "prepare"];

/** The pnpm that writes each format of lock file. */
const PNPM_BY_LOCK: Record<string, string> = { "5.3": "6", "5.4": "7", "6.0": "8", "6.1": "8" };
/** The last that runs on Node 20. */
const DEFAULT_PNPM = "10";

/** Without this, node-gyp downloads Node's headers from a host that no command can reach. */
const HEADERS = `npm_config_nodedir="$(node -p 'path.join(process.execPath, "../..")')"`;

/** Each runs the install scripts that a fetch left out. Yarn 1 has no such command, and takes npm's. */
export const REBUILD = {
  npm: `${HEADERS} npm rebuild`,
  pnpm: `${HEADERS} pnpm --recursive --include-workspace-root rebuild --pending`,
  yarn: `${HEADERS} yarn rebuild`,
};

const UNLOCKED = "The lock file could not be followed, so some versions may differ from it.";

export const node: Manager = {
  manifests: /^package\.json$/,
  sources: /\.[cm]?[jt]sx?$/,
  async read(folder) {
    const own = await manifestOf(folder);
    const root = await workspaceRoot(folder);
    const manifest = await manifestOf(root);
    const [, declared, version] =
      /^(npm|pnpm|yarn)@(\d[\w.-]*)/.exec(String(at(manifest, "packageManager"))) ?? [];
    const name = declared ?? managerByLock(root);
    const script = stringsOf(at(own, "scripts", "test"))[0];
    const hasWork =
      [own, manifest].some((each) => DEPENDENCIES.some((key) => keysOf(at(each, key)).length)) ||
      INSTALL_SCRIPTS.some((key) => at(manifest, "scripts", key)) ||
      root.has("pnpm-workspace.yaml");
    const withNpm = npmInstalls(manifest);
    const locked =
      name === "pnpm"
        ? await pnpmInstalls(root, version)
        : name === "yarn"
          ? await yarnInstalls(root, version, withNpm.scripts)
          : NPM_LOCKS.some(root.has)
            ? [{ ...withNpm, fetch: "npm ci --ignore-scripts" }]
            : [];
    const caveat = locked.length > 0 ? UNLOCKED : undefined;
    const lenient = `${withNpm.fetch} --legacy-peer-deps --force`;
    const installs = [...locked, { ...withNpm, caveat }, { ...withNpm, fetch: lenient, caveat }];
    // With Plug'n'Play there is no node_modules, and only Yarn finds the packages.
    const runner = hasWork && name === "yarn" && root.has(".yarnrc.yml") ? "yarn" : "npm";
    return {
      installs: hasWork ? installs : [],
      installFolder: root.path,
      test: script && !script.includes("no test specified") ? `${runner} test` : undefined,
    };
  },
};

async function manifestOf(folder: Folder): Promise<unknown> {
  return parsed(JSON.parse, await folder.text("package.json"));
}

/** A package of a monorepo is installed from the top, where the lock file is. */
async function workspaceRoot(folder: Folder): Promise<Folder> {
  const above = folder.nearest(LOCKS) ?? folder;
  const isWorkspace = above.has("pnpm-workspace.yaml") || at(await manifestOf(above), "workspaces");
  return isWorkspace ? above : folder;
}

function managerByLock({ has }: Folder): string {
  if (has("pnpm-lock.yaml") || has("pnpm-workspace.yaml")) return "pnpm";
  return has("yarn.lock") && !NPM_LOCKS.some(has) ? "yarn" : "npm";
}

function npmInstalls(manifest: unknown): Install & { scripts: string } {
  // `npm rebuild` runs the project's other install scripts too.
  const prepare = Boolean(at(manifest, "scripts", "prepare")) && "npm run prepare";
  return {
    fetch: "npm install --ignore-scripts",
    scripts: chain(REBUILD.npm, prepare),
  };
}

function getManager(spec: string): string {
  return `npm install --global --force --ignore-scripts ${spec}`;
}

async function pnpmInstalls(root: Folder, version: string | undefined): Promise<Install[]> {
  const lock = await root.text("pnpm-lock.yaml");
  const [, format = ""] = /^lockfileVersion: ['"]?([\d.]+)/m.exec(lock) ?? [];
  const byLock = PNPM_BY_LOCK[format] ?? DEFAULT_PNPM;
  const fetch = `pnpm install ${lock ? "--frozen-lockfile " : ""}--ignore-scripts`;
  const scripts = REBUILD.pnpm;
  // The pnpm that a project names may need a newer Node, and another would switch to it.
  const stay =
    "mkdir -p ~/.config/pnpm && echo manage-package-manager-versions=false >~/.config/pnpm/rc";
  return [
    { fetch: chain(getManager(`pnpm@${version ?? byLock}`), fetch), scripts },
    ...(version ? [{ fetch: chain(getManager(`pnpm@${byLock}`), stay, fetch), scripts }] : []),
    { fetch, scripts },
    { fetch: "pnpm install --no-frozen-lockfile --ignore-scripts", scripts, caveat: UNLOCKED },
  ];
}

async function yarnInstalls(
  root: Folder,
  version: string | undefined,
  npmScripts: string,
): Promise<Install[]> {
  const [, format] = /^__metadata:\s+version: (\d+)/m.exec(await root.text("yarn.lock")) ?? [];
  if (version ? version.startsWith("1.") : !format) {
    const fetch = "yarn install --frozen-lockfile --ignore-scripts --ignore-engines";
    // Yarn also checks Node's version before each script.
    const anyNode = "echo 'ignore-engines true' >~/.yarnrc";
    return [
      { fetch: chain(getManager("yarn@1"), anyNode, fetch), scripts: npmScripts },
      { fetch, scripts: npmScripts },
    ];
  }
  const major = version?.split(".")[0] ?? (Number(format) < 7 ? "3" : "4");
  const fetch = `yarn install --immutable ${major === "2" ? "--skip-builds" : "--mode=skip-build"}`;
  const scripts = REBUILD.yarn;
  const wanted = [...new Set([version ?? major, major])];
  return [
    ...wanted.map((each) => ({
      fetch: chain(getManager(`@yarnpkg/cli-dist@${each}`), fetch),
      scripts,
    })),
    { fetch: fetch.replace("--immutable", "--no-immutable"), scripts, caveat: UNLOCKED },
  ];
}
