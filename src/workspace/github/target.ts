import type { RepoSettings } from "../../config/settings.ts";

export interface HostedRepo {
  apiUrl: string;
  /** Where its pages are, with no `www.` or `ssh.`. */
  hostname: string;
  owner: string;
  name: string;
}

interface PullRequestTarget extends Omit<HostedRepo, "hostname"> {
  token: string;
}

/** Undefined for a repository with no API to ask. */
export function hostedRepo(repo: RepoSettings): HostedRepo | undefined {
  // The short form of SSH: git@github.com:acme/shop.git
  const address = repo.url.replace(/^([\w.-]+@[\w.-]+):\/?/, "ssh://$1/");
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const parts = (url?.pathname ?? address).split("/").filter(Boolean);
  const owner = parts.at(-2);
  const name = parts.at(-1)?.replace(/\.git$/, "");
  const apiUrl = repo.apiUrl ?? (url && apiUrlOf(url));
  if (!apiUrl || !owner || !name) return undefined;
  const hostname = url?.hostname.toLowerCase().replace(/^(www|ssh)\./, "") ?? "";
  return { apiUrl: apiUrl.replace(/\/+$/, ""), hostname, owner, name };
}

/** Where a repository's pull requests are opened. Undefined without a token or an API to ask. */
export function pullRequestTarget(repo: RepoSettings): PullRequestTarget | undefined {
  const hosted = hostedRepo(repo);
  if (!hosted || !repo.token) return undefined;
  return { apiUrl: hosted.apiUrl, owner: hosted.owner, name: hosted.name, token: repo.token };
}

function apiUrlOf(url: URL): string | undefined {
  const host = url.hostname.toLowerCase();
  if (!host) return undefined;
  if (/^(www\.|ssh\.)?github\.com$/.test(host)) return "https://api.github.com";
  if (host.endsWith(".ghe.com")) return `https://api.${host}`;
  const origin = /^https?:$/.test(url.protocol) ? url.origin : `https://${host}`;
  return `${origin}/api/v3`;
}
