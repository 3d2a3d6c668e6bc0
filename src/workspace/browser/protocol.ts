/** What Troupe and the driver in the sandbox tell each other. */

export type Step = {
  action: "click" | "type" | "select" | "press" | "wait" | "reload";
  target?: string | undefined;
  text?: string | undefined;
};

/** A command that serves pages. */
export type Server = {
  command: string;
  /** Left out, it is whichever port the command opens. */
  port?: number | undefined;
  /** The first that gives a page is opened. */
  paths: string[];
};

export type Visit = {
  server?: Server | undefined;
  /** From the working folder. With a server, it is opened only if the command ends well without serving. */
  file?: string | undefined;
  /** The query and the fragment with which `file` is opened. */
  route?: string | undefined;
  /** Packs `file` into one, and opens that from the disk. It lists the project's files. */
  pack?: string[] | undefined;
  steps: Step[];
  widths: number[];
  /** How long the server may take to answer, and the page to load. */
  seconds: number;
};

export type Job = Visit & { chromium: string; root: string; out: string };

export type Measures = {
  title: string;
  text: string;
  height: number;
  /** Set when the page does not fit the screen. */
  overflow?: { width: number; elements: string[] };
  /** Without one, a phone lays the page out as a desktop would, and shrinks it. */
  hasViewportTag: boolean;
  isBlank: boolean;
};

export type View = {
  width: number;
  /** Missing when the page did not load, or hangs. */
  measures?: Measures;
  /** Of the console, of scripts and of requests. */
  errors: string[];
  /** The requests to other machines, which were refused. */
  blocked: { url: string; isCode: boolean }[];
  dialogs: string[];
  failedStep?: string;
};

export type Unserved = {
  why: "ended" | "silent" | "no page";
  exitCode: number | null;
  output: string;
};

export type Report =
  | { kind: "seen"; address: string; isServed: boolean; views: View[]; output: string }
  | ({ kind: "unserved" } & Unserved)
  /** The page could not be looked at, through no fault of its own. */
  | { kind: "unseen"; reason: string };

export const REPORT_FILE = "report.json";
export const PACKED_FILE = "page.html";

export function screenshotName(width: number): string {
  return `${width}px.png`;
}
