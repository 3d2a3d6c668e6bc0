import type { ActionContext } from "../../team/action-context.ts";
import { readFile, writeFiles } from "../shared/file-blocks.ts";
import type { Design, Plan } from "./documents.ts";

const REQUIREMENTS = "requirements.txt";
const REQUIREMENT =
  /^[A-Za-z0-9][\w.-]*(\[[\w.,-]+\])?( *(?:, *)?(===?|[<>~!]=|[<>]) *[\w.*+!-]+)*/;

/** Models often list these, and a registry's package of the same name is a stranger's. */
const STANDARD_MODULES = new Set(
  `abc argparse asyncio base64 collections configparser copy csv curses dataclasses datetime decimal \
enum functools hashlib http io itertools json logging math msvcrt os pathlib pickle python python3 \
queue random re secrets select shutil signal socket sqlite3 statistics stdlib string subprocess sys \
tempfile termios textwrap threading time tkinter tty turtle typing unittest urllib uuid`.split(" "),
);

function isPython({ interfaces }: Design): boolean {
  return interfaces.some(({ file }) => file.endsWith(".py"));
}

function nameOf(requirement: string): string {
  return (/^[\w.-]+/.exec(requirement)?.[0] ?? "").toLowerCase().replace(/[_.]/g, "-");
}

/** For Python, only well-formed requirements are kept, without the remarks that follow them. */
export function thirdParty(packages: string[], design: Design): string[] {
  if (!isPython(design)) return packages;
  return packages
    .filter((written) => !/standard librar|built-?in|stdlib/i.test(written))
    .flatMap((written) => {
      const requirement = REQUIREMENT.exec(written)?.[0] ?? "";
      const isWhole = /^\s*($|[(#]|[-:–—] )/.test(written.slice(requirement.length));
      return requirement && isWhole && !STANDARD_MODULES.has(nameOf(requirement))
        ? requirement
        : [];
    });
}

/** Adds the plan's packages to requirements.txt, unless a task sees to that. Gives the files changed. */
export async function listPackages(
  context: ActionContext,
  design: Design,
  { packages, tasks }: Plan,
  existing: string[],
): Promise<string[]> {
  const planned = tasks.map(({ file }) => file);
  const isSeenTo = [...planned, ...existing].includes("pyproject.toml");
  if (!isPython(design) || isSeenTo || planned.includes(REQUIREMENTS)) return [];
  const before = existing.includes(REQUIREMENTS) ? await readFile(context, REQUIREMENTS) : "";
  if (before === undefined) return [];
  const listed = before.split("\n").map(nameOf);
  const added = packages.filter((requirement) => !listed.includes(nameOf(requirement)));
  if (added.length === 0) return [];
  const code = [before.trimEnd(), ...added].filter(Boolean).join("\n");
  await writeFiles(context, [{ path: REQUIREMENTS, code }]);
  return [REQUIREMENTS];
}
