#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command, CommanderError, Option } from "commander";
import { addRunsCommands } from "./runs/commands.ts";
import { dollars, wholeNumber } from "./shared/arguments.ts";
import { EXIT } from "./shared/exit.ts";

// Each command imports its own code, so that `--help` stays quick.

const { version } = JSON.parse(
  readFileSync(new URL("../../package.json", import.meta.url), "utf8"),
);

const program = new Command("troupe")
  .description("A supervised team of AI agents that works in your Slack and Discord threads.")
  .version(version)
  .option("--config <file>", "the settings file (default: troupe.yaml)")
  .configureHelp({ showGlobalOptions: true })
  .showHelpAfterError("See troupe --help.")
  .exitOverride()
  .hook("preAction", async () => (await import("./use-proxy.ts")).useProxyOfEnvironment());

program
  .command("serve")
  .description("open the local console, and connect to every platform that has tokens")
  .action(async (_options, command: Command) => {
    await (await import("./serve.ts")).serve(command.optsWithGlobals());
  });

program
  .command("worker")
  .description("run threads beside troupe serve, on the database in TROUPE_DATABASE_URL")
  .action(async (_options, command: Command) => {
    await (await import("./serve.ts")).worker(command.optsWithGlobals());
  });

program
  .command("move-store")
  .description("copy the data folder's SQLite store to the empty database in TROUPE_DATABASE_URL")
  .action(async (_options, command: Command) => {
    await (await import("./move-store.ts")).moveStore(command.optsWithGlobals());
  });

program
  .command("run")
  .description("run one task in the terminal; what you type meanwhile reaches the team")
  .argument("<task...>", "what the team should do")
  .option("--team <name|file>", "a team's name, or a team file")
  .option("--budget <usd>", "the most that the run may spend (alias: --investment)", dollars)
  .addOption(new Option("--investment <usd>").argParser(dollars).hideHelp())
  .option("--rounds <n>", "the most rounds; outside sop, turns (alias: --n-round)", wholeNumber)
  .addOption(new Option("--n-round <n>").argParser(wholeNumber).hideHelp())
  .option("--repo <path|name>", "work on a copy of this repository, and deliver a patch")
  .option("--setup <command>", "install the dependencies with this (default: work it out)")
  .option("--test <command>", "run the tests with this (default: work it out)")
  .option("--out <dir>", "write the deliverables to this folder")
  .option("--json", "print one JSON object a line, and nothing else")
  .action(async (words: string[], _options, command: Command) => {
    const { investment, nRound, ...options } = command.optsWithGlobals();
    const { run } = await import("./run.ts");
    process.exitCode = await run(words.join(" "), {
      budget: investment,
      rounds: nRound,
      ...options,
    });
  });

program
  .command("check")
  .description("validate a team file or the settings, and show who reacts to what")
  .argument("[file]", "a team file, a team's name or a settings file")
  .option("--json", "print it normalised")
  .action(async (file: string | undefined, _options, command: Command) => {
    const [{ check }, { builtInTeams }] = await Promise.all([
      import("./check.ts"),
      import("../bots/index.ts"),
    ]);
    const place = { cwd: process.cwd(), env: process.env };
    console.log(
      await check({ ...command.optsWithGlobals(), ...place, file, builtIn: builtInTeams }),
    );
  });

program
  .command("init")
  .description("set up a platform and a model step by step, and write .env")
  .action(async (_options, command: Command) => {
    process.exitCode = await (await import("./init/index.ts")).init(command.optsWithGlobals());
  });

program
  .command("doctor")
  .description("check tokens, models, the database, the sandbox, MCP servers and repositories")
  .action(async (_options, command: Command) => {
    process.exitCode = await (await import("./doctor/index.ts")).doctor(command.optsWithGlobals());
  });

program
  .command("locate")
  .description("read an issue on standard input, and rank where to look")
  .option("--repo <path>", "the folder that holds the code (default: this one)")
  .option("--json", "print one JSON object")
  .action(async (_options, command: Command) => {
    await (await import("./locate.ts")).locate(command.optsWithGlobals());
  });

program
  .command("eval")
  .description("score a team on a task set, beside a single agent; run it again to resume")
  .argument("<tasks>", "a JSONL file in HumanEval's or SWE-bench's format")
  .option("--team <name|file>", "a team's name, or a team file")
  .option("--out <dir>", "the folder for the results (default: one in the data folder)")
  .option("--budget <usd>", "the most that all runs may spend (default: budget.day)", dollars)
  .option("--parallel <n>", "how many tasks to work on at once", wholeNumber, 4)
  .option("--only <ids|range>", "these tasks: ids, or positions such as 41-80, with commas")
  .option("--limit <n>", "the first n tasks", wholeNumber)
  .action(async (file: string, _options, command: Command) => {
    const { evalCommand } = await import("./eval.ts");
    process.exitCode = await evalCommand(file, command.optsWithGlobals());
  });

addRunsCommands(program);

// A reader such as `head` may leave early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  process.exit(error.code === "EPIPE" ? (process.exitCode ?? EXIT.finished) : EXIT.failed);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else process.exitCode = (await import("./report-error.ts")).reportError(error);
}
// A team's own code may have left a timer or a socket behind.
process.stdout.write("", () => process.exit());
