import { z } from "zod";
import type { Field } from "../field.ts";
import { idList } from "../ids.ts";
import type { PlatformConfig } from "../platform-config.ts";
import { wholeNumber } from "../scalars.ts";
import { cronFault, findZone } from "../schedule.ts";
import { mapping, requiredText, type Setting, scalar, section, setting } from "../schema.ts";
import { ROUTINE_NAME, type RoutineSettings, RUNS_PER_DAY } from "../settings.ts";

const cron = scalar(
  z.string().refine((written) => !cronFault(written)),
  (written) => `${cronFault(written)} For example, "0 9 * * 1-5" is 9:00 on weekdays.`,
);

const zone = scalar(z.string(), "Use a time zone such as Europe/Paris, or UTC.", findZone);

/** Every platform's ids have a digit, which tells them from most names. */
const APP = {
  shape: /^\w*\d\w*$/,
  advice:
    "Give the app's id, since any app can take a name. To see it, mention me in the channel with " +
    "`routine: when NAME posts here, test`, and leave that unapproved.",
};

/** The id's shape tells which platform the channel is on. */
function place(
  platforms: readonly PlatformConfig[],
): Setting<{ platform: string; channel: string }> {
  const advice = platforms
    .map(({ ids }) => ids.channel.adviceInList ?? ids.channel.advice)
    .join(" ");
  function read(field: Field): { platform: string; channel: string } {
    const written = field.required(advice).text();
    for (const { name, ids } of written ? platforms : []) {
      const channel = ids.normalize(written ?? "");
      if (ids.channel.shape.test(channel)) return { platform: name, channel };
    }
    if (written) field.reject(advice);
    return { platform: "", channel: "" };
  }
  return setting(read, z.object({ platform: z.string(), channel: z.string() }));
}

/** A schedule sets its own number of runs. */
const MINUTES_PER_DAY = 1440;

export function routines(platforms: readonly PlatformConfig[]): Setting<RoutineSettings[]> {
  const routine = section(
    {
      channel: place(platforms),
      cron,
      zone: zone.default("UTC"),
      from: idList(APP, (written) => platforms.reduce((id, { ids }) => ids.normalize(id), written)),
      task: requiredText("Say what the team should do."),
      perDay: wholeNumber().optional(),
    },
    {
      check({ cron, from, zone }, whole) {
        if (cron.isSet === from.list().length > 0)
          whole.fault(`${whole.name} needs either \`cron\` or \`from\`, and not both.`);
        else if (zone.isSet && !cron.isSet)
          zone.fault(`${zone.name} is only for a routine with \`cron\`. Remove it.`);
      },
    },
  );
  const nameFault = (name: string, entry: Field): string | undefined =>
    ROUTINE_NAME.test(name)
      ? undefined
      : `${entry.name} cannot be a routine's name. Use up to 40 letters, digits and hyphens.`;

  return z.transform((field: Field) => {
    const all = Object.entries(mapping(routine, nameFault).parse(field)).map(
      ([name, { channel, cron, zone, from, task, perDay }]): RoutineSettings => ({
        ...{ name, ...channel, task },
        perDay: perDay ?? (cron === undefined ? RUNS_PER_DAY : MINUTES_PER_DAY),
        ...(cron === undefined ? { from } : { schedule: { cron, zone } }),
      }),
    );
    for (const { name, channel, from = [] } of all) {
      const first = all.find(
        (each) => each.channel === channel && each.from?.some((id) => from.includes(id)),
      );
      if (!first || first.name === name) continue;
      field.fault(
        `The routines ${first.name} and ${name} both answer one app in ${channel}, and a post's thread has room for one. Join their tasks.`,
      );
    }
    return all;
  });
}
