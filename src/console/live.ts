import type { Context } from "hono";
import { stream } from "hono/streaming";
import { pinTeam } from "../team/teams/pinned-team.ts";
import type { ConsolePorts } from "./ports.ts";
import type { LiveEvent } from "./views.ts";

const TICK_MS = 80;
const ALIVE_MS = 10_000;

/** Asking the database is the only way to notice another process, such as `troupe run`. */
async function revisionOf({ records, drafts, modelStatus, teams }: ConsolePorts): Promise<string> {
  const drafting = drafts.all().map(({ id }) => id);
  const cast = [...teams.values()].map(pinTeam);
  return JSON.stringify([await records.revision(), drafting, modelStatus(), cast]);
}

/** A run that another process has deleted sends no event to end its drafts. */
async function endOrphanDrafts({ records, drafts }: ConsolePorts): Promise<void> {
  for (const { thread } of drafts.all()) {
    if (!(await records.message(thread))) drafts.end(thread);
  }
}

/** One JSON object a line, for as long as the page listens. */
export function sendLive(context: Context, ports: ConsolePorts): Response {
  context.header("content-type", "application/x-ndjson");
  return stream(
    context,
    async (output) => {
      let revision = "";
      let sentAt = 0;
      let texts = new Map<number, string>();
      while (!output.aborted) {
        const events: LiveEvent[] = [];
        await endOrphanDrafts(ports);
        const current = await revisionOf(ports);
        if (current !== revision) events.push({ type: "changed" });
        revision = current;
        const drafts = ports.drafts.all();
        for (const { id, text } of drafts) {
          if (texts.get(id) !== text) events.push({ type: "draft", id, text });
        }
        texts = new Map(drafts.map(({ id, text }) => [id, text]));
        if (events.length === 0 && Date.now() - sentAt > ALIVE_MS) events.push({ type: "alive" });
        for (const event of events) await output.writeln(JSON.stringify(event));
        if (events.length > 0) sentAt = Date.now();
        await output.sleep(TICK_MS);
      }
    },
    async (error) => ports.logger.debug({ err: error }, "A console page's live feed ended."),
  );
}
