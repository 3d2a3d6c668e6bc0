import { statSync } from "node:fs";
import { styleText } from "node:util";
import { printable } from "../../adapters/terminal/screen.ts";
import { privatePaths } from "../../app/private-paths.ts";
import { differenceFrom, type Setup } from "../../app/same-setup.ts";
import { loadSettings } from "../../app/settings.ts";
import { settingsAdvice } from "../../app/settings-advice.ts";
import { openStore, placeOfStore } from "../../app/store.ts";
import { builtInTeams } from "../../bots/index.ts";
import { hideSecrets } from "../../config/secrets.ts";
import { readTeamFiles } from "../../config/team-file/load-teams.ts";
import { type Finding, type Level, note, ok, wrongSetup } from "../../ports/finding.ts";
import { listOf, plural } from "../../team/text/text.ts";
import { createWorkbenches } from "../../tools/workbenches.ts";
import { EXIT } from "../shared/exit.ts";
import { type Check, findingOf, isFault, wrap } from "./finding.ts";
import { githubChecks } from "./github.ts";
import { modelChecks } from "./models.ts";
import { platformChecks } from "./platforms.ts";
import { toolChecks } from "./tools.ts";

const SUBJECT_WIDTH = 12;
const MARKS = {
  ok: ["green", "✓"],
  note: ["yellow", "!"],
  setup: ["red", "✗"],
  failed: ["red", "✗"],
} as const satisfies Record<Level, unknown>;

/** Runs every check, whatever the earlier ones found. Gives the exit code. */
export async function doctor(options: { config?: string }): Promise<number> {
  const loaded = loadSettings({ file: options.config, cwd: process.cwd(), env: process.env });
  const { settings, file } = loaded;
  const { teams, faults } = await readTeamFiles({ ...loaded, builtIn: builtInTeams });
  const hidden = privatePaths(settings.dataDir, file);
  const benches = createWorkbenches(settings, { hidden });
  const interruption = new AbortController();
  const teamFindings =
    faults.length > 0 ? faults.map(wrongSetup) : [ok(`${listOf([...teams.keys()])}.`)];
  const checks: Check[] = [
    { subject: "Settings", run: async () => checkSettings(file) },
    { subject: "Teams", run: async () => teamFindings },
    {
      subject: "Access",
      run: async () => settingsAdvice(settings, [...teams.values()], builtInTeams).map(note),
    },
    ...platformChecks(settings, [...teams.values()]),
    ...modelChecks(settings),
    { subject: "Database", run: () => checkDatabase({ settings, teams }) },
    ...githubChecks(settings, interruption.signal),
  ];

  const findings: Finding[] = [];
  async function perform({ subject, run }: Check): Promise<void> {
    if (interruption.signal.aborted) return;
    showProgress(`… ${subject}`);
    const found = await run().catch((error: unknown) => [findingOf(error)]);
    showProgress("");
    if (interruption.signal.aborted) return;
    for (const finding of found) console.log(format(subject, finding, settings.secrets));
    findings.push(...found);
  }
  for (const check of checks) await perform(check);
  // From here on there are processes and workspaces to clear away.
  const interrupt = (): void => interruption.abort();
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  for (const check of toolChecks(settings, benches, interruption.signal)) await perform(check);
  await benches.close();
  return interruption.signal.aborted ? EXIT.stoppedShort : conclude(findings);
}

function checkSettings(file: string | undefined): Finding[] {
  const findings = [
    ok(file ? `${file} is valid.` : "The variables are valid. There is no settings file."),
  ];
  const saved = statSync(".env", { throwIfNoEntry: false });
  if (saved?.isFile() && saved.mode & 0o044 && process.platform !== "win32") {
    findings.push(note("Other users of this machine can read .env. Run chmod 600 .env."));
  }
  return findings;
}

async function checkDatabase(setup: Setup): Promise<Finding[]> {
  const { settings } = setup;
  const engine = settings.databaseUrl === undefined ? "SQLite in" : "PostgreSQL at";
  const works = ok(`${engine} ${await placeOfStore(settings)} can be read and written.`);
  const store = await openStore(settings);
  try {
    await store.values.set("doctor", true);
    await store.values.delete("doctor");
    const difference = await differenceFrom(store, setup);
    return difference ? [works, note(difference)] : [works];
  } finally {
    await store.close();
  }
}

function showProgress(text: string): void {
  if (process.stdout.isTTY) process.stdout.write(`\r\x1b[K${text}`);
}

function format(subject: string, { level, text }: Finding, secrets: string[]): string {
  const [colour, mark] = MARKS[level];
  const shown = process.stdout.hasColors?.() ? styleText(colour, mark) : mark;
  const lines = wrap(hideSecrets(printable(text), secrets), SUBJECT_WIDTH + 3).split("\n");
  return `${shown} ${subject.padEnd(SUBJECT_WIDTH)}${lines.join(`\n  ${" ".repeat(SUBJECT_WIDTH)}`)}`;
}

function conclude(findings: Finding[]): number {
  const faults = findings.filter(isFault);
  console.log(faults.length > 0 ? `\n${plural(faults.length, "fault")} to mend.` : "\nNo faults.");
  if (faults.length === 0) return EXIT.finished;
  return faults.some(({ level }) => level === "setup") ? EXIT.usage : EXIT.failed;
}
