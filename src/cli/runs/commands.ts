import { type Command, InvalidArgumentError } from "commander";
import { dollars, wholeNumber } from "../shared/arguments.ts";

// Each command imports its own code, so that `--help` stays quick.

export function addRunsCommands(program: Command): void {
  const runs = program
    .command("runs")
    .description("list, show, resume, export and delete stored runs, and see the spend");

  runs
    .command("list", { isDefault: true })
    .description("list runs from every platform, newest first")
    .option("--limit <n>", "the most to list", wholeNumber, 20)
    .option("--json", "print one JSON object a line")
    .action(async (_options, command: Command) => {
      await (await import("./index.ts")).list(command.optsWithGlobals());
    });

  runs
    .command("spend")
    .description("print what was spent today and in the last 30 days")
    .option("--json", "print one JSON object")
    .action(async (_options, command: Command) => {
      await (await import("./spend.ts")).spend(command.optsWithGlobals());
    });

  runs
    .command("show")
    .description("print a run's transcript, with its tool calls, cost and rating")
    .argument("<id>", "as in the list", wholeNumber)
    .action(async (id: number, _options, command: Command) => {
      await (await import("./export.ts")).exportRuns([id], command.optsWithGlobals());
    });

  runs
    .command("resume")
    .description("carry on a terminal run that is paused or was interrupted")
    .argument("<id>", "as in the list", wholeNumber)
    .option("--budget <usd>", "the most that the run may spend in all", dollars)
    .option("--rounds <n>", "allow this many more rounds", wholeNumber)
    .option("--out <dir>", "write the deliverables to this folder (default: as before)")
    .option("--json", "print one JSON object a line, and nothing else")
    .action(async (id: number, _options, command: Command) => {
      process.exitCode = await (await import("./resume.ts")).resume(id, command.optsWithGlobals());
    });

  runs
    .command("export")
    .description("write a run's transcript or log, or training data from any number of runs")
    .argument("[id...]", "as in the list; several only for training data", addId)
    .option(
      "--format <name>",
      "markdown, jsonl (the log), chat (fine-tuning examples) or preference (pairs); " +
        "left out: jsonl for a .jsonl file, else markdown",
      format,
    )
    .option("--out <file>", "a new file to write (default: standard output)")
    .option("--all", "training data from every stored run")
    .option("--role <names>", "only these roles, by name or profile", addNames)
    .option("--team <names>", "only runs of these teams", addNames)
    .option(
      "--outcome <ratings>",
      "only runs rated good, bad or unknown (default: all, but for chat not bad)",
      addRatings,
    )
    .action(async (ids: number[], _options, command: Command) => {
      await (await import("./export.ts")).exportRuns(ids, command.optsWithGlobals());
    });

  runs
    .command("delete")
    .description("erase runs, with their messages, files and workspaces")
    .argument("<id...>", "as in the list", addId)
    .option("--force", "even a run that is working")
    .action(async (ids: number[], _options, command: Command) => {
      await (await import("./index.ts")).deleteRuns(ids, command.optsWithGlobals());
    });
}

function addId(text: string, ids: number[] = []): number[] {
  return [...ids, wholeNumber(text)];
}

function addNames(text: string, earlier: string[] = []): string[] {
  const names = text.split(",").map((name) => name.trim());
  if (names.includes("")) throw new InvalidArgumentError("Give names with commas between them.");
  return [...earlier, ...names];
}

function addRatings(text: string, earlier: string[] = []): string[] {
  const ratings = addNames(text.toLowerCase(), earlier);
  if (ratings.every((rating) => /^(good|bad|unknown)$/.test(rating))) return ratings;
  throw new InvalidArgumentError("Choose good, bad or unknown, or several: good,unknown.");
}

function format(text: string): string {
  if (/^md$/i.test(text)) return "markdown";
  if (/^(markdown|jsonl|chat|preference)$/i.test(text)) return text.toLowerCase();
  throw new InvalidArgumentError(
    "Choose markdown or jsonl; for training data, chat or preference.",
  );
}
