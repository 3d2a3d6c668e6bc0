import { z } from "zod";
import { type GitHubClient, GitHubRefusal } from "./client.ts";
import { type Author, authorSchema, optionalText } from "./remarks.ts";

export interface PullRequest {
  number: number;
  title: string;
  body: string;
  url: string;
  author: Author | undefined;
  open: boolean;
  merged: boolean;
  /** Undefined while GitHub works it out, and in what `find` gives. */
  mergeable: boolean | undefined;
  /** Its newest commit. */
  head: string;
  branch: string;
  /** The branch that it is to be merged into. */
  base: string;
  /** Where `base` was when GitHub last compared the two. */
  baseCommit: string | undefined;
  /** Also when GitHub does not say where the branch is, as after a fork is deleted. */
  isFork: boolean;
}

const MAX_BODY_LENGTH = 65_000;
/** GitHub shows neither. What lies between them is ours to rewrite, and the rest is people's. */
const [OURS_BEGINS, OURS_ENDS] = ["<!-- troupe -->", "<!-- /troupe -->"];

const sha = z.string().regex(/^[0-9a-f]+$/);
const side = z.object({ ref: z.string(), repo: z.object({ full_name: z.string() }).nullish() });
const pullSchema = z.object({
  number: z.number(),
  title: optionalText,
  body: optionalText,
  html_url: z.string(),
  user: authorSchema,
  state: z.string(),
  merged: z.boolean().optional(),
  merged_at: z.string().nullish(),
  mergeable: z.boolean().nullish(),
  head: side.extend({ sha }),
  base: side.extend({ sha: sha.optional() }).optional(),
});

/** The body with `text` in place of our earlier text, or after it all when people removed that. */
function withOurs(body: string, text: string): string {
  const [start, end] = [body.indexOf(OURS_BEGINS), body.lastIndexOf(OURS_ENDS)];
  const isMarked = start !== -1 && start < end;
  const above = isMarked ? body.slice(0, start) : body && `${body}\n\n`;
  const below = isMarked ? body.slice(end + OURS_ENDS.length) : "";
  const room = Math.max(0, MAX_BODY_LENGTH - above.length - below.length);
  return `${above}${OURS_BEGINS}\n${text.slice(0, room).toWellFormed()}\n${OURS_ENDS}${below}`;
}

/** The pull requests of one repository on GitHub. */
export class PullRequests {
  readonly #github: GitHubClient;

  constructor(github: GitHubClient) {
    this.#github = github;
  }

  async get(number: number): Promise<PullRequest> {
    return this.#read(await this.#github.get(pullSchema, `pulls/${number}`, "Pull requests: read"));
  }

  /** The branch's open pull request, or else its newest. */
  async find(branch: string): Promise<PullRequest | undefined> {
    const query = new URLSearchParams({
      head: `${this.#github.repo.owner}:${branch}`,
      state: "all",
    });
    const listed = await this.#github.list(pullSchema, `pulls?${query}`, "Pull requests: read");
    const pulls = listed.map((pull) => this.#read(pull)).filter((pull) => pull.branch === branch);
    return pulls.find(({ open }) => open) ?? pulls[0];
  }

  async describe(pull: PullRequest, text: string): Promise<void> {
    const body = withOurs(pull.body, text);
    if (body !== pull.body) await this.#write("PATCH", `pulls/${pull.number}`, { body });
  }

  async open(
    request: { head: string; base: string; title: string; body: string },
    draft = true,
  ): Promise<{ url: string; created: boolean }> {
    const body = withOurs("", request.body);
    try {
      const pull = await this.#write("POST", "pulls", { ...request, body, draft });
      return { url: pull.url, created: true };
    } catch (error) {
      const refusal = error instanceof GitHubRefusal ? error.message : undefined;
      // Some of GitHub's plans have no drafts in private repositories.
      if (draft && refusal?.includes("Draft pull requests are not supported")) {
        return this.open(request, false);
      }
      // The write may have taken effect with its answer lost, or another process got there first.
      const pull = await this.find(request.head).catch(() => undefined);
      if (!pull && refusal?.includes("base is invalid")) {
        throw new Error(
          `${refusal} Check that the branch of ${this.#github.setting}.branch still exists.`,
        );
      }
      if (!pull) throw error;
      return { url: pull.url, created: !refusal?.includes("already exists") };
    }
  }

  async #write(method: "POST" | "PATCH", path: string, body: object): Promise<PullRequest> {
    return this.#read(
      await this.#github.write(pullSchema, method, path, "Pull requests: write", body),
    );
  }

  #read({ number, title, body, head, base, ...pull }: z.infer<typeof pullSchema>): PullRequest {
    const { owner, name } = this.#github.repo;
    const home = base?.repo?.full_name ?? `${owner}/${name}`;
    return {
      number,
      title,
      body,
      url: pull.html_url,
      author: pull.user,
      open: pull.state === "open",
      merged: Boolean(pull.merged || pull.merged_at),
      mergeable: pull.mergeable ?? undefined,
      head: head.sha,
      branch: head.ref,
      base: base?.ref ?? "",
      baseCommit: base?.sha,
      isFork: head.repo?.full_name.toLowerCase() !== home.toLowerCase(),
    };
  }
}
