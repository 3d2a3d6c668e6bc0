import { defineAction } from "../../team/definitions.ts";
import { isRecord, paragraphs } from "../../team/text.ts";
import type { ToolResult } from "../../team/tool.ts";
import { WRITING_TOOLS } from "../shared/offers.ts";
import { askForFindings } from "./report.ts";

const MAX_FILES = 8;
const UNCONFIRMED = "No run confirms the computing.";
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;
/** A look at the files computes nothing, so it neither proves a result nor mends a failure. */
const ONLY_LOOKS = /^\s*(ls|pwd|cat|head|tail|file)\b[^;&|\n]*$/;

export const compute = defineAction({
  name: "Compute",
  description:
    "Computes with Python and draws charts, from data in the thread or in attached files.",
  prompt: `Do the computing and the charts that this task needs: {instruction}

Use only data from the thread or the workspace's files. If some is missing, say what, and never make it \
up. Compute by running Python. There is no network, but install_packages works.

Draw with matplotlib, and save each chart as a PNG with a telling name, a title that states the finding, \
and axis labels with units. New and changed images are attached to your post for you.

End with submit: at most three sentences on what you found, with no code and no links to files, and who goes next.`,
  tools: ["files", "shell"],
  offer: WRITING_TOOLS,
  async run(context) {
    const seen = new Commands();
    // A replaced prompt may hold {script}. The role has its last script in its conversation.
    const options = { inputs: { script: "" }, onTool: seen.note.bind(seen) };
    const report = await askForFindings(context, undefined, options);
    const hasClaim = !context.calledBy && /\d|chart|plot|graph/i.test(report.text);
    const isUnproven = seen.last === undefined && (hasClaim || seen.written.size > 0);
    const warning =
      (seen.last === "failed" && "❌ **The last command failed,** so do not rely on this.") ||
      (isUnproven && "⚠️ **Not run:** no code was run for this.");
    const paths = [...(isUnproven ? seen.written : seen.images)];
    return {
      ...report,
      text: paragraphs(report.text, warning),
      files: paths.slice(-MAX_FILES).map((path) => ({ path })),
      undone: [
        ...(report.undone ?? context.undone).filter((each) => !seen.last || each !== UNCONFIRMED),
        ...(warning ? [UNCONFIRMED] : []),
      ],
    };
  },
});

/** What our code saw the turn's commands do, whatever the model says. */
class Commands {
  last: "ran" | "failed" | undefined;
  readonly written = new Set<string>();
  readonly images = new Set<string>();

  note(tool: string, args: Record<string, unknown>, { data, failed }: ToolResult): void {
    if (!failed && (tool === "write_file" || tool === "edit_file"))
      this.written.add(String(args.path));
    if (tool !== "shell" || !isRecord(data) || ONLY_LOOKS.test(String(args.command))) return;
    this.last = data.exitCode === 0 ? "ran" : "failed";
    for (const path of data.changed as string[]) if (IMAGE.test(path)) this.images.add(path);
  }
}
