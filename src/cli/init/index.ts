import { resolve } from "node:path";
import { cancel, intro, log, outro } from "@clack/prompts";
import { loadSettings } from "../../app/settings.ts";
import { ConfigError } from "../../config/config-error.ts";
import { readEnvironment } from "../../config/environment.ts";
import { Findings } from "../../config/findings.ts";
import type { Settings } from "../../config/settings.ts";
import { listOf } from "../../team/text/text.ts";
import { EXIT } from "../shared/exit.ts";
import { type Changes, readEnvFile, type Setup, saveEnvFile } from "./env-file.ts";
import { setUpModel } from "./model.ts";
import { setUpPlatforms } from "./platforms.ts";
import { Cancelled } from "./prompts.ts";

/** Gives the exit code. */
export async function init({ config }: { config?: string }): Promise<number> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) {
    throw new ConfigError(
      "troupe init asks questions, so it needs a terminal. Without one, write .env as " +
        "docs/settings.md describes, and run troupe doctor.",
    );
  }
  const file = resolve(".env");
  // A file that cannot be read is reported before anyone has pasted a token.
  readEnvFile(file);
  const saved: Changes = {};
  const setup: Setup = {
    env: readEnvironment(process.cwd(), process.env, new Findings()).env,
    save(changes) {
      saveEnvFile(file, changes);
      Object.assign(saved, changes);
    },
  };
  const isSaved = (): boolean => Object.keys(saved).length > 0;

  intro("Set up Troupe");
  try {
    await interview(setup, config);
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    cancel(
      isSaved()
        ? `Stopped. What was checked so far is in ${file}.`
        : "Stopped. Nothing was changed.",
    );
    return EXIT.stoppedShort;
  }
  warnOfShadows(saved);
  const settings = tryLoading(config);
  if (isSaved()) log.success(`Saved in ${file}, which only you can read.`);
  if (settings instanceof ConfigError) {
    log.error(settings.message);
    outro("Mend that, then run troupe doctor.");
    return EXIT.usage;
  }
  outro("Start with troupe serve (npm start in a checkout). troupe doctor checks everything.");
  return EXIT.finished;
}

async function interview(setup: Setup, config: string | undefined): Promise<void> {
  await setUpPlatforms(setup, () => validSettings(config)?.access);
  const chosen = await setUpModel(setup, validSettings(config)?.models.default?.model);
  const inUse = validSettings(config)?.models.default?.model;
  if (chosen && inUse && inUse !== chosen.model) {
    log.warn(
      `The default model is still ${inUse}: the settings file and the shell's variables win over .env.`,
    );
  }
}

/** Faulty settings do not stop the interview, which may be about to mend them. */
function tryLoading(config: string | undefined): Settings | ConfigError {
  try {
    return loadSettings({ file: config, cwd: process.cwd(), env: process.env }).settings;
  } catch (error) {
    if (error instanceof ConfigError) return error;
    throw error;
  }
}

function validSettings(config: string | undefined): Settings | undefined {
  const settings = tryLoading(config);
  return settings instanceof ConfigError ? undefined : settings;
}

function warnOfShadows(saved: Changes): void {
  const shadowed = Object.keys(saved).filter(
    (name) => process.env[name] !== undefined && process.env[name] !== (saved[name] ?? ""),
  );
  if (shadowed.length === 0) return;
  log.warn(
    `Your shell sets ${listOf(shadowed)}, which wins over .env. Run: unset ${shadowed.join(" ")}`,
  );
}
