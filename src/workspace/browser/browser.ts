/** Opens a page in the sandbox. Playwright, Chromium and the page's server all run in one command. */
import { realpath } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Settings } from "../../config/settings.ts";
import type { FileContent } from "../../team/message.ts";
import type { Snapshot } from "../checkout/snapshot.ts";
import { commandIn } from "../commands/command-call.ts";
import { keepingIgnoredFiles } from "../commands/ignored-files.ts";
import { clip, plainText } from "../commands/output.ts";
import { replaceFile, scratchFolder } from "../commands/workspace-files.ts";
import { remove } from "../files/disk.ts";
import { fileContent } from "../files/media-type.ts";
import { readRegular, resolveInside } from "../files/paths.ts";
import type { BrowserPrograms, Sandbox } from "../sandbox/port.ts";
import { quote } from "../sandbox/shell-words.ts";
import { needsApproval } from "../setup/consent.ts";
import type { ThreadWorkspace } from "../thread/thread-workspace.ts";
import {
  type Job,
  PACKED_FILE,
  REPORT_FILE,
  type Report,
  screenshotName,
  type Visit,
} from "./protocol.ts";

export const DESKTOP = 1280;
export const PHONE = 360;
export const USUAL_SECONDS = 30;

export interface Browser extends BrowserPrograms {
  workspace: ThreadWorkspace;
  sandbox: Sandbox;
}

export interface Look {
  report: Report;
  screenshots: FileContent[];
  packed?: Buffer | undefined;
}

const require = createRequire(import.meta.url);
/** These cannot be bundled, so the sandbox is shown their folders. */
const PACKAGES = /^(playwright-core|esbuild)$/;

let driver: Promise<string> | undefined;

export async function browserOf(workspace: ThreadWorkspace): Promise<Browser | { off: string }> {
  const offer = await workspace.sandbox();
  if ("off" in offer) return offer;
  const { sandbox, browser = { off: "This sandbox has no browser." } } = offer;
  return "off" in browser ? browser : { ...browser, sandbox, workspace };
}

/** A look runs the project's code, as a command does. */
export function needsApprovalToLook(settings: Settings): boolean {
  return needsApproval(settings) || settings.approval.includes("browser");
}

/** It leaves the files as they were. `treeOf` picks the version of them to look at. */
export function look(
  browser: Browser,
  visit: Visit,
  signal: AbortSignal,
  treeOf = (now: Snapshot): string => now.checkpoint,
): Promise<Look> {
  const { workspace } = browser;
  return workspace.read(signal, (now) =>
    workspace.visit(now, treeOf(now), () =>
      keepingIgnoredFiles(workspace, () => runDriver(browser, visit, signal)),
    ),
  );
}

async function runDriver(browser: Browser, visit: Visit, signal: AbortSignal): Promise<Look> {
  const { workspace, sandbox, chromium, node } = browser;
  await remove(await scratchFolder(workspace.root, "browser"));
  const folder = await scratchFolder(workspace.root, "browser");
  const [root, out] = await Promise.all([realpath(workspace.root), realpath(folder)]);
  const job: Job = { ...visit, chromium, root, out };
  await replaceFile(join(out, "job.json"), JSON.stringify(job));
  driver ??= bundleDriver();
  await replaceFile(join(out, "driver.cjs"), await driver);
  const script = [node, join(out, "driver.cjs"), join(out, "job.json")].map(quote).join(" ");
  const ran = await sandbox.run({
    ...commandIn(workspace, script, signal),
    read: packageFolders(),
    // The driver keeps its own time. This only backs it up.
    timeoutMs:
      (visit.seconds * 3 + visit.widths.length * (10 + visit.steps.length * 5)) * 1000 + 30_000,
  });
  // The project's code ran beside the driver, and may have left links here.
  const read = async (name: string): Promise<Buffer | undefined> =>
    readRegular(await resolveInside(workspace, join(folder, name)), name);
  const written = await read(REPORT_FILE);
  const reason = ran.limit
    ? `it ran into the sandbox's limit on ${ran.limit}`
    : clip(plainText(ran.output).trim(), 1500) || `it ended with exit code ${ran.exitCode}`;
  const report: Report = written
    ? JSON.parse(String(written), (_, value) =>
        typeof value === "string" ? plainText(value).toWellFormed() : value,
      )
    : { kind: "unseen", reason };
  const screenshots: FileContent[] = [];
  for (const name of visit.widths.map(screenshotName)) {
    const bytes = await read(name);
    if (bytes) screenshots.push(fileContent(name, bytes));
  }
  return { report, screenshots, packed: await read(PACKED_FILE) };
}

function packageFolders(): string[] {
  const binary = `@esbuild/${process.platform}-${process.arch}`;
  const esbuild = createRequire(require.resolve("esbuild"));
  return [
    require.resolve("playwright-core/package.json"),
    ...["esbuild", binary].map((name) => esbuild.resolve(`${name}/package.json`)),
  ].map(dirname);
}

/** The sandbox does not see where Troupe is installed, so it gets the driver as one file. */
async function bundleDriver(): Promise<string> {
  const { build, stop } = await import("esbuild");
  const { outputFiles } = await build({
    entryPoints: [
      fileURLToPath(new URL(`driver/main${extname(import.meta.url)}`, import.meta.url)),
    ],
    bundle: true,
    platform: "node",
    write: false,
    plugins: [
      {
        name: "packages",
        setup: (on) =>
          on.onResolve({ filter: PACKAGES }, ({ path }) => ({
            path: require.resolve(path),
            external: true,
          })),
      },
    ],
  }).finally(stop);
  return outputFiles[0]?.text ?? "";
}
