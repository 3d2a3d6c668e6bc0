import { isRecord, ONLY_TOOLS, paragraphs, REQUEST, WRITING_TOOLS } from "../library/helpers.ts";
import type { ActionContext, ToolResult } from "../library/index.ts";
import { defineAction } from "../library/index.ts";
import { askForFindings } from "./report.ts";

const COMPUTE = "Compute";
const MAX_FILES = 8;
const UNCONFIRMED = "No run confirms the computing.";
const IMAGE = /\.(png|jpe?g|gif|webp)$/i;
/** A look at the files computes nothing, so it neither proves a result nor mends a failure. */
const ONLY_LOOKS = /^\s*(ls|pwd|cat|head|tail|file)\b[^;&|\n]*$/;

export const compute = defineAction({
  name: COMPUTE,
  description:
    "Computes with Python and draws charts, from data in the thread or in attached files.",
  prompt: `Do the computing and the charts that this request needs. ${REQUEST}

Use only data from the thread or the workspace's files, which Python can open. If some is missing, say \
what, and never make it up. There is no network, but install_packages works. {matplotlib}

Draw with matplotlib, and save each chart as a PNG with a telling name, a title that states the finding, \
and axis labels with units. A revised chart keeps its name. New and changed images are attached to your post for you.

End with submit, and say who goes next. Give the finding in a few sentences, and then any doubt, with no \
code and no links to files.`,
  tools: ["files", "shell"],
  offer: WRITING_TOOLS,
  async run(context) {
    const seen = new Commands();
    // A replaced prompt may hold {script}. The role has its last script in its conversation.
    const inputs = { script: "", matplotlib: await matplotlibFact(context) };
    const options = { inputs, onTool: seen.note.bind(seen) };
    const report = await askForFindings(context, paragraphs(context.prompt, ONLY_TOOLS), options);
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

/** It saves a failed run, which is not worth a question to the people. After its first turn the role knows. */
async function matplotlibFact(context: ActionContext): Promise<string> {
  if (context.memory.byCause(COMPUTE).length > 0 || context.needsApproval("shell")) return "";
  const command = `python3 -c 'import importlib.util as u; assert u.find_spec("matplotlib")'`;
  const { data } = await context.tool("shell", { command });
  if (!isRecord(data)) return "";
  return data.exitCode === 0
    ? "matplotlib is installed."
    : "matplotlib is not installed yet: one reply can install it and then run your script.";
}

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
