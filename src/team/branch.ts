/** A thread's branch on the repository's server, and what comes into the files from there. */

/** The cause of the message that tells of a merge into the team's work. */
export const MERGE = "MergeCommits";

export interface Conflict {
  path: string;
  /** With `onlyOurs` they deleted the file, and with `onlyTheirs` the team did. */
  kind: "text" | "binary" | "onlyOurs" | "onlyTheirs";
  /** Where a version lies that no markers can show. The conflict lasts while this file does. */
  copy?: string;
  /** The file has a line of seven equals signs that is no marker. */
  hasOwnDivider?: boolean;
}

export interface UpdateRequest {
  /** What people have asked for, which may be a merge of the base branch. */
  text: string;
  /** For a run that only answers, which must leave finished work and its evidence as they are. */
  onlyIfUnchanged: boolean;
}

export interface BranchUpdate {
  checkpoint: string;
  /** The base branch's name, and why it was merged, if it was. `merged` is the pull request's merge. */
  base: string;
  baseMerged?: "asked" | "conflict" | "merged" | "unchanged";
  /** The thread's branch, if it had changed, and the commits that others added to it. */
  branch?: string;
  commits: { author: string; subject: string }[];
  isRewritten?: boolean;
  conflicts: Conflict[];
}

/** Paths are from the repository's root. */
export interface Branch {
  name: string;
  /** The commits that Troupe has pushed. */
  ours: string[];
  /** The files that its pull request changes. */
  files: string[];
  /** The files that the team has changed and not pushed, leaving out what was only merged in. */
  changed: string[];
  /** Those of `changed` that belong to the tests. */
  tests: string[];
  /** Those of `tests` in which a test or an assertion is removed or skipped. */
  weakened: string[];
  /** Whether a push would add anything, if only a merge of the base. */
  hasUnpushed: boolean;
}

export const DESCRIBE_CHANGE = "describe_change";

/** How the writer words its work. Each part is a `text`, so that the store can erase it. */
export interface Description {
  commit: { text: string };
  title?: { text: string };
  body?: { text: string };
  /** The number of the issue that the work resolves, or 0 for none. */
  closes?: number;
}

/** An empty title or commit message is made from the names of the files. */
export interface PullRequestText {
  title: string;
  /** What changed and why. It is no longer rewritten once a person has edited it. */
  summary?: string;
  /** The evidence, which every push keeps current. */
  body: string;
  /** For the work that has not been pushed. Left out, it is the title. */
  commit?: string;
  /** The request that the work came from. It is only searched for an issue. */
  origin?: string;
  closes?: number | undefined;
}
