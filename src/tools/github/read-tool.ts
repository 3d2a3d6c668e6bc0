import { z } from "zod";
import { quoteOutside } from "../../team/text/quote-outside.ts";
import type { People, Tool } from "../../team/tool.ts";
import { readJobs } from "../../workspace/github/checks.ts";
import { type GitHubClient, ifRefused } from "../../workspace/github/client.ts";
import { failingPart, readLog } from "../../workspace/github/logs.ts";
import { PullRequests } from "../../workspace/github/pull-requests.ts";
import { findReference } from "../../workspace/github/reference.ts";
import { defineTool } from "../shared/define-tool.ts";
import { EVERYONE } from "./outsiders.ts";
import { pageOf, paginateLines } from "./pages.ts";
import { checkPages, ciPages, diffPages, discussionPages } from "./views.ts";

const FAILURE_TOKENS = 6000;

const schema = z.object({
  ref: z
    .preprocess((ref) => (typeof ref === "number" ? `${ref}` : ref), z.string())
    .describe("A link or a number"),
  part: z.enum(["diff", "ci", "log"]).optional().describe("log: all of a job's"),
  page: z.number().int().positive().optional(),
  outsider: z
    .string()
    .optional()
    .describe(
      `Adds comments by this login with no write access, or ${EVERYONE}. Only if a person asks.`,
    ),
});

export function readGitHubTool(connect: (signal: AbortSignal) => GitHubClient): Tool {
  return defineTool({
    name: "read_github",
    description:
      "Reads this repository's issue or pull request with its comments, or a CI run or job.",
    schema,
    readOnly: true,
    run: async (args, { signal, people }) =>
      pageOf(await read(connect(signal), args, people), args.page),
  });
}

async function read(
  github: GitHubClient,
  { ref, part, outsider }: z.output<typeof schema>,
  people: People | undefined,
): Promise<string[]> {
  const { kind, number } = findReference(ref, github.repo) ?? {};
  if (number === undefined) {
    throw new Error("`ref` is no number, and no link to an issue, a pull request or a CI run.");
  }
  if (kind === "run")
    return checkPages(github, `CI run ${number}:`, await readJobs(github, number));
  if (kind === "job") {
    const log = await readLog(github, number);
    const pages = part === "log" ? paginateLines(log) : [failingPart(log, FAILURE_TOKENS)];
    return pages.map((page) => quoteOutside(`the log of CI job ${number}`, page));
  }
  if (part === "diff") return diffPages(github, number);
  // Issues and pull requests are counted together, and a link to an issue may lead to either.
  const getting = new PullRequests(github).get(number);
  const pull = await (part || kind === "pull" ? getting : getting.catch(ifRefused(403, 404)));
  if (part && pull) return ciPages(github, pull.head);
  return discussionPages(github, { number, pull, wanted: outsider }, people);
}
