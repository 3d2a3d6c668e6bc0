import { z } from "zod";
import { failure, type ToolGroup } from "../../team/tool.ts";
import { defineTool } from "../shared/define-tool.ts";
import type { GroupContext } from "./context.ts";

const DAY_MS = 24 * 3_600_000;
const USUAL_DAYS = 30;
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;

/** A date alone stands for this time of its day. */
function bound(timeOfDay: string): z.ZodType<number, string> {
  return z
    .string()
    .transform((text) => {
      const [, date, time = timeOfDay, offset = "Z"] = TIME.exec(text.trim()) ?? [];
      return z.iso.date().safeParse(date).success ? Date.parse(`${date}T${time}${offset}`) : NaN;
    })
    .refine(Number.isFinite, "write it like 2026-03-09 or 2026-03-09T14:00+01:00");
}

export function load({ history }: GroupContext): ToolGroup {
  if (!history) return { off: "There is no channel here, so the team has no history to read." };
  const now = new Date();
  const weekday = now.toLocaleDateString("en", { weekday: "long", timeZone: "UTC" });
  const readHistory = defineTool({
    name: "read_history",
    description:
      "Reads or searches this channel's other messages and threads, with apps' alerts and your " +
      `team's earlier work. Today is ${weekday}, ${now.toISOString().slice(0, 10)}. Times are in UTC ` +
      "unless you give an offset. Cite each message that your answer rests on as a Markdown link, " +
      "with the address that it is shown with.",
    schema: z.object({
      words: z
        .string()
        .max(500)
        .optional()
        .describe("Finds what has any of these keywords, so add synonyms. Left out, everything."),
      since: bound("00:00")
        .optional()
        .describe(`An ISO date or time. Left out, ${USUAL_DAYS} days before \`until\`.`),
      until: bound("23:59:59.999").optional().describe("The same, inclusive. Left out, now."),
    }),
    readOnly: true,
    async run({ words, ...given }, { signal }) {
      const until = Math.min(given.until ?? Number.POSITIVE_INFINITY, Date.now());
      const since = Math.max(0, given.since ?? until - USUAL_DAYS * DAY_MS);
      if (since > until) return failure("`since` must be in the past, and before `until`.");
      return history.search(words, { since, until }, signal);
    },
  });
  const readThread = defineTool({
    name: "read_thread",
    description: "Reads one of this channel's threads in full.",
    schema: z.object({
      link: z.string().describe("The address of any message in it."),
      skip: z.int().min(0).optional().describe("How many messages to pass over."),
    }),
    readOnly: true,
    run: ({ link, skip = 0 }, { signal }) => history.thread(link, skip, signal),
  });
  return { tools: [readHistory, readThread] };
}
