export interface RepoPlace {
  /** Where its pages are, with no `www.` or `ssh.`. */
  hostname: string;
  owner: string;
  name: string;
}

/** A link to a page of a repository on GitHub. */
export interface GitHubLink {
  hostname: string;
  /** `owner/name` */
  repo: string;
  kind: "issue" | "pull" | "run" | "job";
  number: number;
}

const LINK =
  /https?:\/\/(?:www\.)?([\w.-]+)(?::\d+)?\/([\w.-]+\/[\w.-]+)\/(issues|pull|actions\/runs)\/(\d{1,15})\b(?:\/job\/(\d{1,15}))?/gi;
const KINDS: Record<string, GitHubLink["kind"]> = { issues: "issue", pull: "pull" };

export function findGitHubLinks(text: string): GitHubLink[] {
  return [...text.matchAll(LINK)].map(([, host = "", repo = "", page = "", number, job]) => ({
    hostname: host.toLowerCase(),
    repo: repo.toLowerCase(),
    kind: job ? "job" : (KINDS[page.toLowerCase()] ?? "run"),
    number: Number(job ?? number),
  }));
}

/** A repository that is given as a path has no host to compare. */
export function leadsTo(link: GitHubLink, { hostname, owner, name }: RepoPlace): boolean {
  const isSameHost = hostname === "" || link.hostname === hostname;
  return isSameHost && link.repo === `${owner}/${name}`.toLowerCase();
}

export function placeOfRepo(given: string): (RepoPlace & { url: URL | undefined }) | undefined {
  // The short form of SSH: git@github.com:acme/shop.git
  const address = given.replace(/^([\w.-]+@[\w.-]+):\/?/, "ssh://$1/");
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const parts = (url?.pathname ?? address).split("/").filter(Boolean);
  const owner = parts.at(-2);
  const name = parts.at(-1)?.replace(/\.git$/, "");
  const hostname = url?.hostname.toLowerCase().replace(/^(www|ssh)\./, "") ?? "";
  return owner && name ? { url, hostname, owner, name } : undefined;
}

/** Whether the text links to an issue, a pull request or a CI run of the repository at this address. */
export function linksToRepo(text: string, address: string): boolean {
  const place = placeOfRepo(address);
  return place !== undefined && findGitHubLinks(text).some((link) => leadsTo(link, place));
}
