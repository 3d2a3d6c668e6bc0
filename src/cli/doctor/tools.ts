import { randomBytes } from "node:crypto";
import { allTitles } from "../../app/platforms.ts";
import type { RepoSettings, Settings } from "../../config/settings.ts";
import { type Finding, failed, note, ok, wrongSetup } from "../../ports/finding.ts";
import { plural } from "../../team/text/text.ts";
import type { ToolResult } from "../../team/tool.ts";
import type { BlobStore, Workbench } from "../../team/workbench.ts";
import type { Workbenches } from "../../tools/workbenches.ts";
import type { TestReport } from "../../workspace/trial/runners/test-report.ts";
import type { Check } from "./finding.ts";

const MAX_OUTPUT_LINES = 25;
const TRIAL_QUERY = "weather";

/** These go through the same workbenches as a run, so what works here works there. */
export function toolChecks(settings: Settings, benches: Workbenches, signal: AbortSignal): Check[] {
  async function withBench(
    repo: string | undefined,
    check: (bench: Workbench) => Promise<Finding[]>,
  ): Promise<Finding[]> {
    const id = `doctor-${randomBytes(6).toString("hex")}`;
    const bench = benches.open({ id, repo, blobs: memoryBlobs(), checkpoint: undefined });
    try {
      return await check(bench);
    } finally {
      await bench.close();
      // A data folder that cannot be used has a finding of its own.
      await benches.erase(id).catch(() => {});
    }
  }

  const search: Check = {
    subject: "Search",
    run: () => withBench(undefined, (bench) => checkSearch(bench, signal)),
  };
  return [
    {
      subject: "Sandbox",
      run: () => withBench(undefined, (bench) => checkSandbox(settings, bench, signal)),
    },
    {
      subject: "Browser",
      run: () => withBench(undefined, (bench) => checkBrowser(bench, signal)),
    },
    ...(settings.web.search ? [search] : []),
    ...Object.keys(settings.mcp).map((name) => ({
      subject: "MCP",
      run: () => withBench(undefined, (bench) => checkMcp(name, bench, signal)),
    })),
    ...Object.entries(settings.repos).map(([name, repo]) => ({
      subject: "Repository",
      run: () => withBench(name, (bench) => checkRepo(name, repo, bench, signal)),
    })),
  ];
}

function memoryBlobs(): BlobStore {
  const stored = new Map<string, Uint8Array>();
  return {
    put: async (key, bytes) => void stored.set(key, bytes),
    get: async (key) => stored.get(key),
  };
}

async function checkSandbox(
  { sandbox }: Settings,
  bench: Workbench,
  signal: AbortSignal,
): Promise<Finding[]> {
  const group = await bench.group("shell", signal);
  if ("off" in group) return [sandbox.kind === "off" ? note(group.off) : failed(group.off)];
  if (sandbox.kind !== "host") return [ok(`A trial command ran in it (kind: ${sandbox.kind}).`)];
  return [
    note("There is none: model-written code can read your tokens. Set `sandbox.kind` to `auto`."),
  ];
}

/** Being installed is not enough: a snap, for one, cannot start in the sandbox. */
async function checkBrowser(bench: Workbench, signal: AbortSignal): Promise<Finding[]> {
  const group = await bench.group("browser", signal);
  if ("off" in group) {
    const hasSandbox = "tools" in (await bench.group("shell", signal));
    return hasSandbox ? [note(`${group.off} Until then, pages are marked as not seen.`)] : [];
  }
  await bench.attach([{ name: "index.html", bytes: Buffer.from("<p>Trial") }], signal);
  const result = (await group.tools[0]?.run({ width: 360 }, { signal })) as ToolResult;
  if (!result.failed) return [ok("Chromium opened a trial page in the sandbox.")];
  const [fault] = result.text.split("\n");
  return [
    note(
      `${fault} Pages are marked as not seen. Install a Chromium that is no snap, such as Debian's.`,
    ),
  ];
}

async function checkMcp(name: string, bench: Workbench, signal: AbortSignal): Promise<Finding[]> {
  const group = await bench.group(`mcp:${name}`, signal);
  if ("off" in group) return [failed(group.off)];
  const offer = ok(`${name} offers ${plural(group.tools.length, "tool")}.`);
  return group.leftOut ? [offer, note(group.leftOut)] : [offer];
}

async function checkSearch(bench: Workbench, signal: AbortSignal): Promise<Finding[]> {
  const group = await bench.group("search", signal);
  if ("off" in group) return [failed(group.off)];
  const result = (await group.tools[0]?.run({ query: TRIAL_QUERY }, { signal })) as ToolResult;
  // What follows is advice for a model.
  const [fault = ""] = result.text.split(" Meanwhile,");
  return [result.failed ? failed(fault) : ok("A trial search was answered.")];
}

async function checkRepo(
  name: string,
  repo: RepoSettings,
  bench: Workbench,
  signal: AbortSignal,
): Promise<Finding[]> {
  // The first read of any file clones the repository and runs its setup.
  try {
    await bench.readFile(".troupe-doctor", signal);
  } catch (error) {
    const { message } = error as Error;
    const blamesSetting = ["token", "branch", "path"].some((key) =>
      message.includes(`repos.${name}.${key}`),
    );
    return [blamesSetting ? wrongSetup(message) : failed(message)];
  }
  const group = await bench.group("test", signal);
  const runTests = "tools" in group && group.tools.find((tool) => tool.name === "run_tests");
  const findings = [ok(`${name} is cloned${runTests && repo.setup ? " and set up" : ""}.`)];
  if (runTests) {
    const result = await runTests.run({}, { signal });
    const { text, data } = typeof result === "string" ? { text: result, data: undefined } : result;
    findings.push(judgeTests(name, text, data as TestReport | undefined));
  } else {
    findings.push(note(`With no sandbox, the setup and tests of ${name} were not run.`));
  }
  if (repo.channels.length === 0) {
    findings.push(
      note(
        `No ${allTitles("or")} channel may use ${name}. List their ids in repos.${name}.channels.`,
      ),
    );
  }
  return findings;
}

function judgeTests(name: string, summary: string, report: TestReport | undefined): Finding {
  if (report?.outcome === "passed") {
    return ok(`The tests of ${name} pass${report.passed > 0 ? ` (${report.passed})` : ""}.`);
  }
  if (report?.outcome === "no tests") {
    return note(`No tests were found in ${name}. Give their command in repos.${name}.test.`);
  }
  const excerpt = summary.trim().split("\n").slice(0, MAX_OUTPUT_LINES).join("\n");
  return failed(
    `The tests of ${name} fail before any change. They run with no network: check repos.${name}.test, ` +
      `and that repos.${name}.setup installs all they need.\n${excerpt}`,
  );
}
