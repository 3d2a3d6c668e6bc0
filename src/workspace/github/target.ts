import type { RepoSettings } from "../../config/settings.ts";
import { placeOfRepo, type RepoPlace } from "../../team/text/github-links.ts";

export interface HostedRepo extends RepoPlace {
  apiUrl: string;
}

interface PullRequestTarget extends Omit<HostedRepo, "hostname"> {
  token: string;
}

/** Undefined for a repository with no API to ask. */
export function hostedRepo(repo: RepoSettings): HostedRepo | undefined {
  const place = placeOfRepo(repo.url);
  const apiUrl = repo.apiUrl ?? (place?.url && apiUrlOf(place.url));
  if (!place || !apiUrl) return undefined;
  const { hostname, owner, name } = place;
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
