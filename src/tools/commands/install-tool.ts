import { basename, dirname, join } from "node:path";
import { z } from "zod";
import type { Tool, ToolResult } from "../../team/tool.ts";
import { commandCall, type RunCommand } from "../../workspace/commands/command-call.ts";
import { endingOf, shownOutput } from "../../workspace/commands/output.ts";
import type { Workspace } from "../../workspace/commands/port.ts";
import { sourceFiles } from "../../workspace/commands/workspace-files.ts";
import type { Sandbox } from "../../workspace/sandbox/port.ts";
import {
  addScript,
  isPackageName,
  MANAGERS,
  PACKAGE_MANAGERS,
} from "../../workspace/setup/add-packages.ts";
import { UNATTENDED } from "../../workspace/setup/install.ts";
import { defineTool } from "../shared/define-tool.ts";

const PIP_PROGRESS =
  /^ *(?:Looking in |Collecting |Downloading |Using cached |Requirement already |Installing collected |\[notice\]|━).*\n?/gm;

const schema = z.object({
  manager: z.enum(MANAGERS),
  packages: z.array(z.string().trim()).max(100).optional(),
});

export function installTool(workspace: Workspace, sandbox: Sandbox): Tool {
  return defineTool({
    name: "install_packages",
    description:
      "Installs `packages` from the registry, with versions if given, or else those that the " +
      "project lists.",
    schema,
    repeatable: true,
    async run(args, { signal }) {
      const manager = PACKAGE_MANAGERS[args.manager];
      const bad = args.packages?.find((name) => !isPackageName(manager, name));
      if (bad !== undefined) {
        return {
          failed: true,
          text:
            `Nothing was installed: ${JSON.stringify(bad.slice(0, 200))} is not a package for ` +
            `${args.manager}. Give one name in each entry, such as ${manager.example}. ` +
            "Options, paths and addresses are not accepted.",
        };
      }
      const call = { workspace, sandbox, signal, description: `Install with ${args.manager}` };
      return (await commandCall(call, (run) => install(workspace, args, run))).result;
    },
  });
}

async function install(
  workspace: Workspace,
  { manager: name, packages = [] }: z.output<typeof schema>,
  run: RunCommand,
): Promise<ToolResult> {
  const manager = PACKAGE_MANAGERS[name];
  const files = await sourceFiles(workspace.root, workspace.cwd);
  const manifest = files.find((file) => manager.manifests.test(basename(file)));
  if (!manifest && packages.length === 0) {
    return {
      failed: true,
      text:
        `Nothing was installed: the project has no ${manager.manifestName}. ` +
        `Write one, or give \`packages\`, such as ${manager.example}.`,
    };
  }
  const folder = dirname(manifest ?? ".");
  const beside = files.filter((file) => dirname(file) === folder).map((file) => basename(file));
  const script =
    packages.length > 0 ? addScript(manager, packages, beside) : manager.fromManifest(beside);
  const cwd = join(workspace.cwd, folder);
  const ran = await run(script, { network: "registries", cwd });
  const installed = ran.exitCode === 0;
  const printed = installed ? ran.output.replace(PIP_PROGRESS, "") : ran.output;
  const output = await shownOutput(workspace, printed, installed ? 1500 : 6000);
  const lines = [`$ ${script}`, output, installed ? "Installed." : endingOf(ran)];
  if (!installed && !ran.limit) lines.push(adviceFor(ran.exitCode, name));
  if (installed && manager.scripts) {
    const env = { ...UNATTENDED, ...workspace.commands.env };
    const built = await run(manager.scripts(beside, packages.length === 0), { cwd, env });
    if (built.exitCode !== 0) {
      const said = await shownOutput(workspace, built.output, 3000);
      lines.push("Install scripts have no network, and one failed.", said, endingOf(built));
    }
  }
  return {
    text: lines.filter(Boolean).join("\n"),
    data: { exitCode: ran.exitCode },
    ...(installed ? {} : { failed: true }),
  };
}

function adviceFor(exitCode: number | null, manager: string): string {
  if (exitCode === 127) {
    return `This machine may not have ${manager}. Do without it, or tell the people in the thread.`;
  }
  return (
    "Check the names and versions, and leave out what belongs to the standard library. Only " +
    "package registries can be reached: the operator lists other hosts in sandbox.registries."
  );
}
