import { fenced, findCodeBlocks, paragraphs } from "../library/helpers.ts";
import { classDiagram, sequenceDiagram } from "./diagrams.ts";
import type { Design, Plan, Prd } from "./documents.ts";

const START = "Starting it";

export function bullets(items: string[]): string {
  return items.map((item) => `- ${item.replace(/(?<!\s)\s*\n\s*/g, " ")}`).join("\n");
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

export function designMarkdown(design: Design): string {
  const files = design.files.map(({ path, purpose }) => [`\`${path}\``, purpose]);
  const interfaces = design.interfaces.map(({ name, file, members }) =>
    paragraphs(`### ${name}, in \`${file}\``, members.length > 0 && fenced(members.join("\n"))),
  );
  return paragraphs(
    "# Design",
    section("Approach", design.approach),
    section(START, design.run && fenced(design.run, "sh")),
    section("Files", table(["File", "Purpose"], files)),
    section("Interfaces", paragraphs(fenced(classDiagram(design), "mermaid"), ...interfaces)),
    design.flow.length > 0 && section("Call flow", fenced(sequenceDiagram(design), "mermaid")),
  );
}

/** It is read from the file, since the engineer may have changed it there. */
export function startCommandIn(design: string): string {
  const body = design.split(/^## /m).findLast((part) => part.startsWith(START)) ?? "";
  return findCodeBlocks(body)[0]?.code.trim() ?? "";
}

export function planMarkdown({ packages, conventions, tasks }: Plan): string {
  const rows = tasks.map(({ work, files, check }, index) => [
    String(index + 1),
    work,
    files.map((file) => `\`${file}\``).join(", "),
    check,
  ]);
  return paragraphs(
    "# Tasks",
    section("Packages", bullets(packages) || "None."),
    section("Conventions", bullets(conventions)),
    section("In order", table(["#", "Work", "Files", "Done when"], rows)),
  );
}
