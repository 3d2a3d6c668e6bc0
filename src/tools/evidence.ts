import { realpath } from "node:fs/promises";
import { z } from "zod";
import { describeError } from "../team/stage.ts";
import type { Tool } from "../team/tool.ts";
import { ATTACHMENTS_FOLDER } from "../workspace/attachments.ts";
import { staysOutOfPatch } from "../workspace/hand-over.ts";
import type { Sandbox, SandboxOffer } from "../workspace/sandbox/port.ts";
import type { Snapshot, ThreadWorkspace } from "../workspace/thread-workspace.ts";
import { compareTests } from "../workspace/trial/compare-tests.ts";
import { describePatch } from "../workspace/trial/describe-patch.ts";
import type { Bench } from "../workspace/trial/test-runs.ts";
import { overlay, partsOf, withTestsOf } from "../workspace/trial/trees.ts";
import { clip, endingOf, plainText } from "./commands/output.ts";
import { defineTool } from "./define-tool.ts";
import { readLinkedIssue } from "./github/issues.ts";

const OUTPUT_LENGTH = 6000;

const checkpoint = z.string().regex(/^[0-9a-f]{40}$/);

/** The `evidence` group. Only an action's code calls it, so no model can make its own proof. */
export function evidenceTools(
  workspace: ThreadWorkspace,
  offer: SandboxOffer,
  needApproval: string[],
): Tool[] {
  const sandbox = "sandbox" in offer ? offer.sandbox : undefined;
  const runners = sandbox
    ? [reproductionTool(workspace, sandbox), comparisonTool(workspace, sandbox)]
    : [];
  // These run model-written code too.
  const approval = needApproval.includes("shell") || needApproval.includes("test");
  const tools = [
    issueTool(workspace),
    patchTool(workspace, sandbox !== undefined),
    adoptTool(workspace),
    recordTool(),
    ...runners.map((tool) => ({ ...tool, approval })),
  ];
  return tools.map((tool) => ({ ...tool, repeatable: true, internal: true }));
}

function issueTool({ source }: ThreadWorkspace): Tool {
  return defineTool({
    name: "read_issue",
    description: "Reads the repository's GitHub issue that one of the links names.",
    schema: z.object({ links: z.string() }),
    async run({ links }, { signal }) {
      try {
        const issue = await readLinkedIssue(links, source, signal);
        return issue ? { text: issue.title, data: issue } : "No issue is linked.";
      } catch (error) {
        signal.throwIfAborted();
        return { text: describeError(error), failed: true };
      }
    },
  });
}

function patchTool(workspace: ThreadWorkspace, canRun: boolean): Tool {
  return defineTool({
    name: "describe_patch",
    description: "Describes what the files change in the untouched repository.",
    schema: z.object({}),
    async run(_args, { signal }) {
      const patch = await workspace.inspect(signal, describePatch);
      const text = [...patch.code, ...patch.tests].join("\n") || "Nothing has changed.";
      return { text, data: { ...patch, canRun } };
    },
  });
}

function adoptTool(workspace: ThreadWorkspace): Tool {
  return defineTool({
    name: "adopt",
    description: "Makes the files those of a checkpoint, which may be another worktree's.",
    schema: z.object({
      checkpoint,
      reproductionFrom: checkpoint.optional(),
      testsFrom: checkpoint.optional(),
    }),
    run: (args, { signal }) =>
      workspace.transact(signal, async (now) => {
        const { git } = now.history;
        await recover(now, Object.values(args), signal);
        const base = args.checkpoint;
        const tested = args.testsFrom ? await withTestsOf(now, base, args.testsFrom) : base;
        const scripts = args.reproductionFrom ?? now.checkpoint;
        const scripted = await overlay(git, tested, scripts, staysOutOfPatch);
        // People may have attached files since either checkpoint.
        const present = new Set((await git.entries(now.checkpoint)).map(({ path }) => path));
        const isAttached = (path: string): boolean =>
          present.has(path) && path.split("/").includes(ATTACHMENTS_FOLDER);
        await workspace.tree.reset(await overlay(git, scripted, now.checkpoint, isAttached));
        const adopted = await workspace.commit(now, "adopt");
        return { text: adopted.changed.join("\n"), checkpoint: adopted.checkpoint };
      }),
  });
}

function recordTool(): Tool {
  return defineTool({
    name: "record_evidence",
    description:
      "Sets what the closing message and the pull request say of the files as they are. " +
      "The first paragraph also heads the patch.",
    schema: z.object({ text: z.string() }),
    run: async ({ text }) => ({ text: "Recorded.", evidence: { text } }),
  });
}

function reproductionTool(workspace: ThreadWorkspace, sandbox: Sandbox): Tool {
  return defineTool({
    name: "run_reproduction",
    description: "Runs the reproduction of one checkpoint on a patch, or on the untouched code.",
    schema: z.object({
      command: z.string(),
      from: checkpoint.optional(),
      on: checkpoint.optional(),
    }),
    run: ({ command, from, on }, { signal }) =>
      workspace.read(signal, async (now) => {
        const { git } = now.history;
        await recover(now, [from, on], signal);
        const { untouched, codeOnly, whole } = await partsOf(now, on ?? now.start.checkpoint);
        // The patch's tests could clash with the script, or bend it through a shared fixture.
        const code = codeOnly === untouched ? whole : codeOnly;
        const tree = from ? await overlay(git, code, from, staysOutOfPatch) : code;
        const { run } = benchOf(workspace, now, sandbox, signal);
        const ran = await workspace.visit(now, tree, () => run(command));
        const folder = `${await realpath(workspace.cwd)}/`;
        const printed = plainText(ran.output)
          .replaceAll(`file://${folder}`, "")
          .replaceAll(folder, "");
        const ending = ran.limit ? `\n${endingOf(ran)}` : "";
        const output = clip(printed.trimEnd(), OUTPUT_LENGTH) + ending;
        return { text: endingOf(ran), data: { exitCode: ran.exitCode, output } };
      }),
  });
}

function comparisonTool(workspace: ThreadWorkspace, sandbox: Sandbox): Tool {
  return defineTool({
    name: "compare_tests",
    description: "Runs test files without a patch and with it. With none, it runs the whole suite.",
    schema: z.object({ on: checkpoint, files: z.array(z.string()) }),
    run: ({ on, files }, { signal }) =>
      workspace.read(signal, async (now) => {
        await recover(now, [on], signal);
        const data = await compareTests(benchOf(workspace, now, sandbox, signal), on, files);
        const text = `${data.before.passed} passed before, and ${data.after.passed} after.`;
        return { text, data };
      }),
  });
}

async function recover(
  { history, checkpoint: present }: Snapshot,
  checkpoints: (string | undefined)[],
  signal: AbortSignal,
): Promise<void> {
  for (const each of checkpoints) {
    if (each && each !== present) await history.recover(each, signal);
  }
}

/** Trials take place in the thread's own folder, where its dependencies are installed. */
function benchOf(
  workspace: ThreadWorkspace,
  now: Snapshot,
  sandbox: Sandbox,
  signal: AbortSignal,
): Bench {
  const { root, cwd, commands } = workspace;
  const { env, timeoutMs } = commands;
  return {
    workspace,
    now,
    run: (script, options) =>
      sandbox.run({ script, workspace: root, cwd, env, timeoutMs, signal, ...options }),
  };
}
