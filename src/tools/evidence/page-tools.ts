import { posix } from "node:path";
import { z } from "zod";
import type { Tool } from "../../team/tool.ts";
import {
  type Browser,
  DESKTOP,
  look,
  PHONE,
  USUAL_SECONDS,
} from "../../workspace/browser/browser.ts";
import { findPages } from "../../workspace/browser/find-page.ts";
import type { Visit } from "../../workspace/browser/protocol.ts";
import type { ThreadWorkspace } from "../../workspace/thread/thread-workspace.ts";
import { resultOf, stepsSchema, targetOf } from "../browser/browser-tool.ts";
import { defineTool } from "../shared/define-tool.ts";

export function findPageTool(workspace: ThreadWorkspace, canSee: boolean): Tool {
  return defineTool({
    name: "find_page",
    description: "Says whether the changes touch a page, and how to open it.",
    schema: z.object({}),
    async run(_args, { signal }) {
      const pages = await workspace.inspect(signal, findPages);
      const text = pages.changed ? (pages.changed.file ?? "A page that is served.") : "No page.";
      return { text, data: { ...pages, canSee } };
    },
  });
}

export function checkPageTool(browser: Browser): Tool {
  return defineTool({
    name: "check_page",
    description: "Opens a page at both widths. `before` opens it in the untouched repository.",
    schema: z.object({
      serve: z.string().optional(),
      /** As a role gave it to the browser. */
      page: z.string().optional(),
      /** The page's file, wherever the server may have it. */
      file: z.string().optional(),
      label: z.enum(["page", "before", "after", "in-use"]),
      steps: stepsSchema,
    }),
    async run({ serve, page, file, label, steps = [] }, { signal }) {
      const target =
        serve && !page
          ? { file, server: { command: serve, paths: pathsFor(file) } }
          : await targetOf(browser, page ?? file, serve, signal);
      const visit: Visit = {
        ...target,
        steps,
        widths: [DESKTOP, PHONE],
        seconds: USUAL_SECONDS,
      };
      const seen = await look(browser, visit, signal, (now) =>
        label === "before" ? now.start.checkpoint : now.checkpoint,
      );
      return resultOf(seen, label);
    },
  });
}

function pathsFor(file = "index.html"): string[] {
  const own = [file, posix.basename(file)].map((path) => `/${encodeURI(path)}`);
  return posix.basename(file) === "index.html" ? ["/", ...own] : [...own, "/"];
}
