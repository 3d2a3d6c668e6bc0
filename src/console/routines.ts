import { CONSOLE } from "../adapters/console/console-chat.ts";
import { formatSpend } from "../team/spend.ts";
import { reportOn } from "../threads/triggers/routines/describe.ts";
import { allRoutines } from "../threads/triggers/routines/routine.ts";
import type { ConsolePorts } from "./ports.ts";
import type { RoutineView } from "./views.ts";

export async function routineViews({
  store,
  settings,
  platforms,
}: ConsolePorts): Promise<RoutineView[]> {
  const views: RoutineView[] = [];
  for (const platform of platforms) {
    const host = { store, settings, chat: { platform } };
    for (const routine of await allRoutines(host)) {
      const { id, name, channel, task, creator, schedule, perDay } = routine;
      const { when, nextAt, pause, runsToday, queued, skippedAt, last, usd } = await reportOn(
        host,
        routine,
      );
      const run = last?.run && last.thread ? { thread: last.thread, id: last.run.id } : undefined;
      views.push({
        ...{ id, name, platform, channel, task, when, nextAt, pause, runsToday, queued, skippedAt },
        inConsole: platform === CONSOLE,
        creator: creator?.person.name,
        perDay: schedule ? undefined : perDay,
        last: last && { at: last.at, outcome: last.outcome, run },
        spend: { today: formatSpend({ usd: usd.today }), month: formatSpend({ usd: usd.month }) },
      });
    }
  }
  return views;
}
