import { z } from "zod";
import { isTestPath, languageOfPath } from "../shared/languages.ts";
import {
  change,
  entry,
  line,
  list,
  names,
  optionalList,
  optionalText,
  path,
  text,
} from "./fields.ts";

const MANIFEST =
  /(^|\/)(requirements\.txt|pyproject\.toml|package\.json|go\.mod|Cargo\.toml|pom\.xml)$/;

const priority = z.preprocess(
  (value) => {
    const written = String(value ?? "");
    if (/^p?0|must|high|critical/i.test(written)) return "P0";
    return /^p?[2-9]|could|low|nice|optional/i.test(written) ? "P2" : "P1";
  },
  z.enum(["P0", "P1", "P2"]),
);

export const prdSchema = z.object({
  title: text("The product's name."),
  summary: text("What it is and who it is for, in one sentence."),
  goals: list(line, "Up to three."),
  stories: list(line, 'Two to five, each "As a …, I want … so that …".'),
  competitors: optionalList(
    entry({ name: text("A real product."), lesson: optionalText("What to copy or do better.") }),
    "Up to four that you know of.",
  ),
  requirements: list(
    entry({ priority, requirement: text("One behaviour that a test could check.") }, (written) => [
      /\bP\d\b/.exec(written)?.[0] ?? "P0",
      written.replace(/^\W*P\d\b\W*|(?<!\s)\s*\(P\d\)$/g, ""),
    ]),
    "P0 must be built, P1 should be, P2 is left for later.",
  ),
  questions: optionalList(line, "What the request leaves open, each with what you assumed."),
  change,
});

const designShape = z.object({
  approach: text("The language, the libraries and the hard part's solution, in a short paragraph."),
  files: list(entry({ path, purpose: optionalText("Its one job.") }), "No tests and no folders."),
  interfaces: list(
    entry({
      name: text("A class, or a module of functions."),
      file: path,
      members: optionalList(
        line,
        'Exact fields and signatures, such as "step(dt: float) -> bool".',
      ),
      uses: names(line, "Names of the other interfaces that it calls."),
    }),
    "All that one file needs from another.",
  ),
  flow: list(
    entry(
      { from: text("The caller, or User."), to: text("The callee."), call: text("The call.") },
      (written) => /^(.+?)\s*(?:-+>+|→)\s*(.+?):\s*(.+)$/s.exec(written)?.slice(1) ?? [written],
    ),
    "The main use from start to end, in at most twelve calls.",
  ),
  run: optionalText(
    'One whole command that starts it, such as "python3 main.py". Empty for a library.',
  ),
  change,
});

const taskShape = entry({
  file: path,
  work: text("What to write or change in it, and the requirements that this meets."),
  dependsOn: names(path, "The project's files that it imports."),
  delete: z
    .preprocess((value) => value === true || value === "true", z.boolean())
    .describe("True only to remove a file that the design has dropped.")
    .prefault(false),
});

const planShape = z.object({
  packages: names(line, "Third-party packages, as the package manager spells them. Often none."),
  tasks: list(taskShape, "One for each file to write or change."),
  conventions: optionalList(line, "What all files must agree on: units, formats, error handling."),
  change,
});

export type Prd = z.output<typeof prdSchema>;
export type Design = z.output<typeof designShape>;
export type Plan = z.output<typeof planShape>;
export type Task = z.output<typeof taskShape>;
export type Bug = { file: string; problem: string };

/** `existing` are the files in the workspace. */
export function designSchema(existing: string[]): z.ZodType<Design> {
  return designShape
    .transform((design) => ({ ...design, run: design.run.replace(/^[`$ ]+|(?<!`)`+$/g, "") }))
    .superRefine((design, issues) => {
      const paths = design.files.map((file) => file.path);
      const isKnown = (file: string): boolean => paths.includes(file) || existing.includes(file);
      for (const { name, file } of design.interfaces) {
        if (!isKnown(file)) issues.addIssue(`${name} is in ${file}, which "files" does not list`);
      }
      const program = design.run.split(/\s+/, 2).find(languageOfPath)?.replace(/^\.\//, "");
      // A folder such as dist/ may be made by a build.
      if (program && !program.includes("/") && !isKnown(program)) {
        issues.addIssue(`"run" starts ${program}, which "files" does not list`);
      }
    });
}

export function planSchema(design: Design, existing: string[]): z.ZodType<Plan> {
  const designed = design.files.map((file) => file.path);
  return planShape
    .transform((plan) => ({ ...plan, tasks: inOrder(withoutTests(plan.tasks)) }))
    .superRefine(({ tasks }, issues) => {
      for (const { file, delete: isRemoval } of tasks) {
        if (isRemoval && (designed.includes(file) || !existing.includes(file))) {
          issues.addIssue(`${file} cannot be deleted: it is in the design, or does not exist`);
        } else if (!designed.includes(file) && !existing.includes(file) && !MANIFEST.test(file)) {
          issues.addIssue(`${file} is not in the design, whose files are ${designed.join(", ")}`);
        }
      }
      const forgotten = designed.filter(
        (file) =>
          !existing.includes(file) &&
          !isTestPath(file) &&
          !tasks.some((task) => task.file === file),
      );
      if (forgotten.length > 0) issues.addIssue(`no task writes ${forgotten.join(", ")}`);
    });
}

/** `files` are those that an entry may name. */
export function bugsSchema(files: string[]): z.ZodType<{ bugs: Bug[] }> {
  const file = path.refine((name) => files.includes(name), `choose from ${files.join(", ")}`);
  const problem = text("What is wrong, and what it must do instead.");
  return z.object({ bugs: list(entry({ file, problem }), "One for each cause.") });
}

/** Tests are the QA engineer's, unless they are all that was asked for. */
function withoutTests(tasks: Task[]): Task[] {
  const code = tasks.filter((task) => task.delete || !isTestPath(task.file));
  return code.length > 0 ? code : tasks;
}

/** One task a file, each after those that it depends on. A cycle is cut where it closes. */
function inOrder(tasks: Task[]): Task[] {
  const ordered: Task[] = [];
  const seen = new Set<string>();
  const visit = (file: string): void => {
    const own = tasks.filter((task) => task.file === file);
    const [first] = own;
    if (!first || seen.has(file)) return;
    seen.add(file);
    const dependsOn = [...new Set(own.flatMap((task) => task.dependsOn))].filter(
      (other) => other !== file,
    );
    dependsOn.forEach(visit);
    ordered.push({ ...first, work: own.map(({ work }) => work).join(" "), dependsOn });
  };
  for (const { file } of tasks) visit(file);
  return ordered;
}
