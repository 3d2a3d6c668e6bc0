import { z } from "zod";
import { type GitHubClient, GitHubRefusal } from "./client.ts";
import type { Page } from "./description.ts";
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

  /** Sends only what differs, so that an edit which a person makes meanwhile to the other part stays. */
  async describe(pull: PullRequest, { title, body }: Page): Promise<void> {
    const changes = { ...(title !== pull.title && { title }), ...(body !== pull.body && { body }) };
    if (Object.keys(changes).length > 0)
      await this.#write("PATCH", `pulls/${pull.number}`, changes);
  }

  async open(
    request: { head: string; base: string; title: string; body: string },
    draft = true,
  ): Promise<{ url: string; created: boolean }> {
    try {
      const pull = await this.#write("POST", "pulls", { ...request, draft });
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
