import { mkdtemp, readFile, realpath } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { DEFAULT_DATA_FOLDER } from "../../config/settings.ts";
import { scan, withoutIgnored } from "../checkpoints/scan.ts";
import { entryAt, remove } from "../files/disk.ts";
import { outline } from "../files/outline.ts";
import { pathFrom } from "../files/paths.ts";
import { Git, submodulesOf, type TreeEntry } from "../git/git.ts";

/** A person's own checkout. Only git commands that read, and run nothing from its settings, are used on it. */
export interface LocalCheckout {
  root: string;
  git: Git;
  /** The folder that was named, from the root. */
  part: string;
  /** Undefined when the last commit lacks that folder, or there is no commit. */
  commit: string | undefined;
}

/** What a copy of a checkout takes. Paths are from its root. */
export interface Survey {
  committed: TreeEntry[];
  /** Every file that goes in. */
  files: Set<string>;
  /** Those of them that the last commit lacks. */
  untracked: string[];
  /** What stays out though git does not ignore it. A folder ends in a slash. */
  leftOut: string[];
}

const SECRET_NAMES = [
  /(^|\/)(\.env(rc)?|\.env[._-][^/]*|[^/]+\.env|\.dev\.vars)(?<![._-](example|sample|template|dist))$/i,
  /\.(pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|tfvars|tfstate(\.backup)?)$/i,
  /(^|\/)id_(rsa|dsa|ecdsa|ed25519)[\w-]*$/,
  /(^|\/)([._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|s3cfg|vault-token)|kubeconfig)$/,
  /(^|\/)\.(ssh|aws|gnupg|kube|azure|secrets)\/|(^|\/)\.docker\/config\.json$/,
  /(^|[/._-])(credentials?|secrets?)(\.(json|ya?ml|toml|ini|txt|csv|xml|properties|cfg|conf))?$/i,
  /(^|\/)((service[-_]?account|client_secret)[^/]*|auth|token)\.json$/i,
];
/** A key file under any name, or a cloud account's JSON. Code that only mentions a key is neither. */
const PRIVATE_KEY = /(^\s*|"private_key":\s*")-----BEGIN [A-Z ]*PRIVATE KEY/;
const MOST_KEY_BYTES = 16_384;
const MOST_NAMED = 100;
const MAX_FILES = 100_000;

/** The checkout that a folder is, or lies in. */
export async function checkoutAround(folder: string): Promise<LocalCheckout | undefined> {
  let root = folder;
  while (!(await entryAt(join(root, ".git")))) {
    if (dirname(root) === root) return undefined;
    root = dirname(root);
  }
  const git = new Git(join(root, ".git"), { workTree: root });
  const part = relative(root, folder);
  const find = (name: string): Promise<string> =>
    git.text(["rev-parse", "--verify", "--quiet", name], { accept: [1, 128] });
  const commit = await find("HEAD");
  const hasPart = commit && (await find(`${commit}:${part && `${part}/`}`));
  return { root, git, part, commit: hasPart ? commit : undefined };
}

/** `ownPaths` are Troupe's data and settings. */
export async function surveyCheckout(
  { root, git }: LocalCheckout,
  commit: string,
  ownPaths: string[],
): Promise<Survey> {
  const config = { "core.excludesFile": await personalIgnoreFile(git) };
  const list = (...flags: string[]): Promise<string[]> =>
    git.list(["ls-files", "-z", "--exclude-standard", ...flags], { config });
  const [committed, staged, others, ignored, own] = await Promise.all([
    git.entries(commit),
    list("--cached"),
    list("--others"),
    list("--others", "--ignored", "--directory"),
    pathsWithin(root, ownPaths),
  ]);
  const submodules = new Set(submodulesOf(committed));
  // Git lists another repository as a folder. It may be a worktree with another branch.
  const nested = others.filter((path) => path.endsWith("/"));
  const skip = [...ignored, ...nested].map((path) => path.replace(/\/$/, ""));
  const inIndex = new Set(staged.filter((path) => !submodules.has(path)));
  const found = await scan(root, inIndex, new Set([...skip, ...own, ...submodules]));
  const listed = new Set([...inIndex, ...others]);
  const tracked = new Set(committed.map(({ path }) => path).filter((path) => inIndex.has(path)));
  const present = found.files.filter((path) => listed.has(path));
  const isOwn = (path: string): boolean =>
    isInDataFolder(path) || own.some((each) => `${path}/`.startsWith(`${each}/`));
  const fresh = present.filter((path) => !tracked.has(path) && !isOwn(path));
  const { safe, secret } = await withoutSecrets(root, fresh);
  return {
    committed,
    files: new Set([...present.filter((path) => tracked.has(path)), ...safe]),
    untracked: safe.sort(),
    leftOut: [
      ...secret,
      ...nested,
      ...found.skipped.filter((path) => path !== ".git/" && path !== ".git"),
    ]
      .filter((path) => !isOwn(path))
      .sort(),
  };
}

/** The same for a folder that no commit holds. Its paths are from the folder. */
export async function surveyFolder(
  folder: string,
  checkout: LocalCheckout | undefined,
  ownPaths: string[],
): Promise<Pick<Survey, "untracked" | "leftOut">> {
  const skip = new Set(await pathsWithin(folder, ownPaths));
  const { files } = await scan(folder, new Set(), skip, MAX_FILES);
  const kept =
    (checkout && (await keptByCheckout(checkout, files))) ?? (await keptByOwnRules(folder, files));
  const { safe, secret } = await withoutSecrets(
    folder,
    kept.filter((path) => !isInDataFolder(path)),
  );
  return { untracked: safe.sort(), leftOut: secret.sort() };
}

/** Undefined when the checkout ignores the whole folder, which is then no part of it. */
async function keptByCheckout(
  { git, part }: LocalCheckout,
  files: string[],
): Promise<string[] | undefined> {
  const config = { "core.excludesFile": await personalIgnoreFile(git) };
  if (part && (await withoutIgnored(git, [part], config)).length === 0) return undefined;
  const kept = await withoutIgnored(
    git,
    files.map((path) => join(part, path)),
    config,
  );
  return kept.map((path) => pathFrom(part, path));
}

/** Git reads .gitignore files only for a repository, so it is given an empty one. */
async function keptByOwnRules(folder: string, files: string[]): Promise<string[]> {
  const temporary = await mkdtemp(join(tmpdir(), "troupe-ignore-"));
  try {
    const git = new Git(join(temporary, "git"), { workTree: folder });
    await git.create();
    return await withoutIgnored(git, files);
  } finally {
    await remove(temporary);
  }
}

/** What a person should know before the team gets a copy of their checkout. */
export async function describeCopy(path: string, ownPaths: string[]): Promise<string[]> {
  const folder = await realpath(path);
  const checkout = await checkoutAround(folder);
  const { committed, untracked, leftOut } = checkout?.commit
    ? await surveyCheckout(checkout, checkout.commit, ownPaths)
    : { committed: [], ...(await surveyFolder(folder, checkout, ownPaths)) };
  const line = (lead: string, paths: string[]): string[] =>
    paths.length > 0 ? [`${lead}: ${outline(paths, MOST_NAMED).join(", ")}`] : [];
  if (!checkout) return line("Left out", leftOut);
  return [
    `The team works on a copy of ${checkout.commit ? checkout.root : folder}, with its uncommitted work.`,
    ...line("Untracked files that go in", untracked),
    ...line("Left out", leftOut),
    ...line("Submodules, which go in without their uncommitted work", submodulesOf(committed)),
  ];
}

/** A run that was started in another folder left its data there, under the default name. */
function isInDataFolder(path: string): boolean {
  return path.split("/").slice(0, -1).includes(DEFAULT_DATA_FOLDER);
}

/** Those of the paths that lie inside the folder, from there. */
async function pathsWithin(folder: string, paths: string[]): Promise<string[]> {
  const real = await Promise.all(paths.map((path) => realpath(path).catch(() => path)));
  return real.map((path) => relative(folder, path)).filter((path) => !/^(\.\.(\/|$)|$)/.test(path));
}

/** Sets `.env`, key and credential files apart. */
async function withoutSecrets(
  root: string,
  paths: string[],
): Promise<{ safe: string[]; secret: string[] }> {
  const safe: string[] = [];
  const secret: string[] = [];
  for (const path of paths) {
    const isSecret =
      SECRET_NAMES.some((name) => name.test(path)) || (await isKey(join(root, path)));
    (isSecret ? secret : safe).push(path);
  }
  return { safe, secret };
}

async function isKey(place: string): Promise<boolean> {
  const entry = await entryAt(place);
  if (!entry?.isFile() || entry.size > MOST_KEY_BYTES) return false;
  return PRIVATE_KEY.test(await readFile(place, "latin1"));
}

/** This one setting is read from the person's own configuration, since it keeps files out. */
async function personalIgnoreFile(git: Git): Promise<string> {
  const { XDG_CONFIG_HOME, GIT_CONFIG_GLOBAL } = process.env;
  const env = { GIT_CONFIG_COUNT: "0", GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME };
  const chosen = await git.text(["config", "--type=path", "core.excludesFile"], {
    env,
    accept: [1],
  });
  return chosen || join(XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
}
