import { fenced } from "../../team/text/code-blocks.ts";
import type { CommandResult } from "../sandbox/port.ts";
import { endingOf, type Job, runScript, tailOf } from "./job.ts";
import type { Install } from "./managers/manager.ts";
import { scriptOf } from "./plan.ts";
import type { Outcome } from "./products.ts";

/** Nobody answers a prompt, browsers cannot be downloaded, and several ways may each have to fail. */
export const UNATTENDED = {
  CI: "1",
  HUSKY: "0",
  PUPPETEER_SKIP_DOWNLOAD: "1",
  PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD: "1",
  CYPRESS_INSTALL_BINARY: "0",
  UV_PYTHON_DOWNLOADS: "never",
  POETRY_KEYRING_ENABLED: "false",
  PIP_PROGRESS_BAR: "off",
  PIP_RETRIES: "2",
  npm_config_fetch_retry_mintimeout: "500",
  npm_config_fetch_retry_maxtimeout: "2000",
};

/** Installs each project by the first of its ways that works, on the files as they are. */
export async function install(job: Job, projects: Install[][]): Promise<Outcome> {
  const worked: Install[] = [];
  const caveats: string[] = [];
  let failure: string | undefined;
  for (const ways of projects) {
    const { way, fault } = await firstThatWorks(job, ways);
    if (!way) {
      failure ??= `The automatic setup failed. ${fault}`;
      continue;
    }
    worked.push(way);
    if (way.caveat) caveats.push(`${way.caveat} ${fault ?? ""}`.trim());
    const ran = way.scripts ? await runScript(job, way.scripts, { env: UNATTENDED }) : undefined;
    if (way.scripts && ran && ran.exitCode !== 0) {
      caveats.push(
        `Install scripts have no network, and one failed. ${describe(way.scripts, ran)}`,
      );
    }
  }
  return { script: scriptOf(worked) || undefined, failure, caveats };
}

/** `fault` is that of the first way, which is the one that the repository calls for. */
async function firstThatWorks(
  job: Job,
  ways: Install[],
): Promise<{ way?: Install; fault?: string | undefined }> {
  let fault: string | undefined;
  for (const way of ways) {
    let script = way.fetch;
    let ran = await runScript(job, script, { env: UNATTENDED, network: "registries" });
    if (ran.exitCode === 0 && way.build) {
      script = way.build;
      ran = await runScript(job, script, { env: UNATTENDED });
    }
    if (ran.exitCode === 0) return { way, fault };
    fault ??= describe(script, ran);
    if (way.undo) await runScript(job, way.undo);
    // Another way would run into the same limit.
    if (ran.limit) break;
  }
  return { fault };
}

function describe(script: string, ran: CommandResult): string {
  const command = script.length > 400 ? `${script.slice(0, 200)} … ${script.slice(-200)}` : script;
  return `This command ${endingOf(ran)}:\n${fenced(`$ ${command.toWellFormed()}\n${tailOf(ran.output)}`)}`;
}
