import { relative } from "node:path";
import { z } from "zod";
import type { Tool, ToolOutput } from "../../team/tool.ts";
import {
  type Browser,
  DESKTOP,
  type Look,
  look,
  PHONE,
  USUAL_SECONDS,
} from "../../workspace/browser/browser.ts";
import { describeReport } from "../../workspace/browser/describe.ts";
import type { Server, Visit } from "../../workspace/browser/protocol.ts";
import { entryAt } from "../../workspace/files/disk.ts";
import { PathError, resolveInside } from "../../workspace/files/paths.ts";
import { commandSchema } from "../commands/shell-tool.ts";
import { defineTool } from "../shared/define-tool.ts";

const ADDRESS = /^[a-z][\w+.-]*:\/\//i;
const WITH_ROUTE = /^(.+?\.html?)([?#].*)$/i;
const LOOPBACK = ["localhost", "127.0.0.1", "0.0.0.0", "[::1]"];

const step = z
  .object({
    action: z.enum(["click", "type", "select", "press", "wait", "reload"]),
    target: z.string().optional().describe("A CSS selector, or text=Save"),
    text: z.string().optional().describe("What to type or select, or the key to press"),
  })
  .refine(({ action, target }) => action !== "click" || target, "a click needs a target");

export const stepsSchema = z.array(step).max(30).optional();

export function browserTool(browser: Browser): Tool {
  return defineTool({
    name: "browser",
    description:
      "Opens a page in Chromium, with no network, and takes the steps. Gives a screenshot, the " +
      "page's text, its errors and whether it fits the screen. Nothing lasts from one call to the next. " +
      "Try any page that you write or review with it.",
    schema: z.object({
      page: z.string().optional().describe("An HTML file, or with serve a path such as /login"),
      serve: commandSchema
        .optional()
        .describe("A command that serves the page. Its port is found."),
      steps: stepsSchema,
      width: z
        .int()
        .min(200)
        .max(2000)
        .optional()
        .describe(`Left out, both ${DESKTOP} and ${PHONE}`),
      seconds: z
        .int()
        .min(1)
        .max(120)
        .optional()
        .describe(`To start, and to load. ${USUAL_SECONDS} if left out.`),
    }),
    repeatable: true,
    async run({ page, serve, steps = [], width, seconds = USUAL_SECONDS }, { signal }) {
      const target = await targetOf(browser, page, serve, signal);
      const widths = width ? [width] : [DESKTOP, PHONE];
      return resultOf(await look(browser, { ...target, steps, widths, seconds }, signal));
    },
  });
}

export function resultOf({ report, screenshots }: Look, label = "page"): ToolOutput {
  const failed =
    report.kind !== "seen" || report.views.some((view) => !view.measures || view.failedStep);
  return {
    text: describeReport(report),
    data: report,
    images: screenshots.map((file) => ({ ...file, name: `${label}-${file.name}` })),
    ...(failed && { failed }),
  };
}

export async function targetOf(
  { workspace }: Browser,
  page: string | undefined,
  serve: string | undefined,
  signal: AbortSignal,
): Promise<Pick<Visit, "file" | "route" | "server">> {
  if (serve) return { server: serverOf(serve, page ?? "/") };
  const path = page ?? "index.html";
  if (ADDRESS.test(path)) {
    throw new PathError(
      `${path} is no file. Name one, or give in \`serve\` the command that serves it.`,
    );
  }
  return workspace.read(signal, async () => {
    const [, name = path, route] = WITH_ROUTE.exec(path) ?? [];
    const place = await resolveInside(workspace, name);
    if (!(await entryAt(place))?.isFile()) throw new PathError(`There is no file ${name}.`);
    return { file: relative(workspace.cwd, place), route };
  });
}

function serverOf(command: string, page: string): Server {
  const url = new URL(
    page.replace(/^(?=(localhost|127\.0\.0\.1):)/, "http://"),
    "http://localhost",
  );
  if (url.protocol !== "http:" || !LOOPBACK.includes(url.hostname)) {
    throw new PathError(
      `The browser has no network, so it cannot open ${page}. Give a path such as /.`,
    );
  }
  return {
    command,
    port: Number(url.port) || undefined,
    paths: [url.pathname + url.search + url.hash],
  };
}
