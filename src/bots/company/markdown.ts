import { fenced } from "../../team/code-blocks.ts";
import { abridged, listOf, paragraphs } from "../../team/text.ts";
import { classDiagram, sequenceDiagram } from "./diagrams.ts";
import type { Design, Plan, Prd, Task } from "./documents.ts";

const NAMED_FILES = 8;

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item.replace(/(?<!\s)\s*\n\s*/g, " ")}`).join("\n");
}

export function fileNames(paths: string[]): string {
  const names = paths.map((path) => `\`${path}\``);
  return listOf(abridged(names, NAMED_FILES));
}

function section(heading: string, body: string): string {
  return body && `## ${heading}\n\n${body}`;
}

function table(headings: string[], rows: string[][]): string {
  if (rows.length === 0) return "";
  const cell = (value: string): string => value.replace(/\s+/g, " ").replaceAll("|", "\\|");
  return [headings, headings.map(() => "---"), ...rows]
    .map((row) => `| ${row.map(cell).join(" | ")} |`)
    .join("\n");
}

export function prdMarkdown(prd: Prd): string {
  const competitors = prd.competitors.map(({ name, lesson }) => [name, lesson]);
  const requirements = prd.requirements
    .toSorted((a, b) => a.priority.localeCompare(b.priority))
    .map(({ priority, requirement }) => [priority, requirement]);
  return paragraphs(
    `# ${prd.title}: requirements`,
    prd.summary,
    section("Goals", bullets(prd.goals)),
    section("User stories", bullets(prd.stories)),
    section(
      "Competitors",
      competitors.length > 0
        ? `From the model's memory, and not checked.\n\n${table(["Product", "Lesson"], competitors)}`
        : "",
    ),
    section(
      "Requirements",
      `P0 must be built, P1 should be, P2 is left for later.\n\n${table(["Priority", "Requirement"], requirements)}`,
    ),
    section("Open questions", bullets(prd.questions)),
  );
}

/** Prompts leave the diagrams out, as they only repeat the rest. */
export function designMarkdown(design: Design, { diagrams }: { diagrams: boolean }): string {
  const files = design.files.map(({ path, purpose }) => [`\`${path}\``, purpose]);
  const interfaces = design.interfaces.map(({ name, file, members }) =>
    paragraphs(`### ${name}, in \`${file}\``, members.length > 0 && fenced(members.join("\n"))),
  );
  const calls = bullets(design.flow.map(({ from, to, call }) => `${from} to ${to}: ${call}`));
  return paragraphs(
    "# Design",
    section("Approach", design.approach),
    section("Starting it", design.run && fenced(design.run, "sh")),
    section("Files", table(["File", "Purpose"], files)),
    section(
      "Interfaces",
      paragraphs(diagrams && fenced(classDiagram(design), "mermaid"), ...interfaces),
    ),
    section("Call flow", diagrams ? fenced(sequenceDiagram(design), "mermaid") : calls),
  );
}

export function planMarkdown(plan: Plan, done: Task[] = []): string {
  const tasks = (all: Task[]): string =>
    table(
      ["#", "File", "Work", "Depends on"],
      all.map((task, index) => [
        String(index + 1),
        `\`${task.file}\``,
        task.delete ? `Delete it. ${task.work}` : task.work,
        task.dependsOn.map((file) => `\`${file}\``).join(", "),
      ]),
    );
  return paragraphs(
    "# Tasks",
    section("Packages", bullets(plan.packages) || "None."),
    section("Conventions", bullets(plan.conventions)),
    section("In order", tasks(plan.tasks)),
    section("Done earlier", tasks(done)),
  );
}

export function readmeMarkdown(prd: Prd, design: Design, plan: Plan, folder: string): string {
  const packages = plan.packages.length > 0 && `It needs ${listOf(plan.packages)}.`;
  return paragraphs(
    `# ${prd.title}`,
    prd.summary,
    packages,
    design.run && fenced(design.run, "sh"),
    `See the [requirements](${folder}/prd.md), the [design](${folder}/design.md) and the [tasks](${folder}/tasks.md).`,
  );
}
