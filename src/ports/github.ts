import type { PullStatus } from "../team/log/pull-request.ts";

export interface Remark {
  /** Each kind has ids of its own. */
  kind: "comment" | "review" | "inline";
  id: number;
  /** Undefined for a deleted account. */
  author: { login: string; isBot: boolean } | undefined;
  body: string;
  url: string;
  /** Of a review, such as `APPROVED`. */
  verdict?: string;
  /** Of an inline comment. `thread` is the id of the first comment at that place. */
  place?: { path: string; line: number | undefined; hunk: string; thread: number };
}

export interface FailedCheck {
  name: string;
  url: string;
  /** The failing part of its log, or why that cannot be had. */
  readFailure(): Promise<string>;
}

/** The ETags of all that a reading asked for, by path. */
export type ETags = Record<string, string | null>;

export interface PullReading {
  status: PullStatus;
  head: string;
  baseCommit: string | undefined;
  remarks: Remark[];
  /** On the head. */
  failed: FailedCheck[];
  /** The permissions for want of which a failure may be missing. */
  lacks: string[];
  etags: ETags;
}

/** One repository on GitHub. Each call throws `Unavailable` for what time may cure. */
export interface GitHubPort {
  /** The least time between polls that GitHub has asked for, or 0. */
  readonly pollIntervalMs: number;
  readPull(number: number): Promise<PullReading>;
  /** While nothing has, this costs none of the hourly limit. */
  hasChanged(etags: ETags): Promise<boolean>;
  failedOn(commit: string): Promise<FailedCheck[]>;
  /** Whether it is a person with write access. */
  mayWrite(author: Remark["author"]): Promise<boolean>;
  remarks(number: number): Promise<Remark[]>;
  /** Never repeats the write. After a failure it may have taken effect, so look in `remarks` first. */
  comment(number: number, body: string, thread?: number): Promise<void>;
}
