/** Reads a schedule in words, such as "every weekday at 9:00 Europe/Paris". It costs no model call. */

import { findZone } from "../../../config/schedule.ts";
import { quoted, Refusal } from "../../refusal.ts";

const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const DAY = String.raw`(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:days?)?\b`;
const AND = "(?:,? and |, ?| ?[&/] ?)";
const THROUGH = "(?: ?[-–] ?| to | through )";
const EVERY = "(?:(?:on|every|each) )";
const MARKED_TIME = String.raw`(?:noon|midday|midnight|\d\d?(?:[:.h]\d\d)? ?[ap]\.?m\b\.?|\d\d?[:.h]\d\d|\d\d?h)`;
const TIME = String.raw`(?:${MARKED_TIME}|\d\d?(?: o['’]clock)?)`;
const CRON_FIELD = String.raw`[\d*][\w*,/#-]*`;
const REGION =
  "africa|america|antarctica|arctic|asia|atlantic|australia|europe|indian|pacific|etc|us|canada";
const PARTS_OF_DAY = { morning: 9, afternoon: 14, evening: 18, night: 23 };
const USUAL_HOUR = 9;

/** People mean the clocks of that place, in summer and in winter. */
const ZONES: [RegExp, string][] = [
  [/^(?:p[sd]?t|pacific)$/i, "America/Los_Angeles"],
  [/^(?:m[sd]?t|mountain)$/i, "America/Denver"],
  [/^(?:c[sd]?t|central)$/i, "America/Chicago"],
  [/^(?:e[sd]?t|eastern)$/i, "America/New_York"],
  [/^ces?t$/i, "Europe/Paris"],
  [/^(?:bst|uk)$/i, "Europe/London"],
  [/^(?:ist|india)$/i, "Asia/Kolkata"],
  [/^(?:jst|japan)$/i, "Asia/Tokyo"],
  [/^ae[sd]?t$/i, "Australia/Sydney"],
  [/^(?:utc|gmt)$/i, "UTC"],
];

interface Reading {
  cron?: string;
  everyMinutes?: number;
  weekdays?: number[];
  isWeekly?: boolean;
  /** A day of the month as cron has it. */
  date?: string;
  isDaily?: boolean;
  partOfDay?: keyof typeof PARTS_OF_DAY;
  times?: string[];
  hours?: [string, string];
  zone?: string | undefined;
}

/** Tried in order at the start of what is left. */
const PHRASES: [string, (match: RegExpExecArray) => Reading | undefined][] = [
  [
    `(?:cron:? ?)?["“\`]?((?:${CRON_FIELD} ){2}(?:[\\w*,/#?-]+ ){2}[\\w*,/#?-]*[\\w*?])["”\`]?`,
    ([, cron]) => ({ cron }),
  ],
  [
    `(?:every|each) (?:(\\d+) ?)?(?:minutes?|mins?|m)`,
    ([, count]) => ({ everyMinutes: Number(count ?? 1) }),
  ],
  [
    `(?:(?:every|each) (?:(\\d+) ?)?(?:hours?|hrs?|h)|hourly|once an hour)`,
    ([, count]) => ({ everyMinutes: 60 * Number(count ?? 1) }),
  ],
  ["every half(?: an|-)? ?hour", () => ({ everyMinutes: 30 })],
  [
    `${EVERY}?(?:week ?days?|work(?:ing)? ?days?|business days?)`,
    () => ({ weekdays: [1, 2, 3, 4, 5] }),
  ],
  [`${EVERY}?weekends?`, () => ({ weekdays: [0, 6] })],
  [
    `${EVERY}?(${DAY}(?:(?:${AND}|${THROUGH})${DAY})*)`,
    ([, list = ""]) => ({ weekdays: daysIn(list) }),
  ],
  ["(?:every|each) ?day|daily|once a day", () => ({ isDaily: true })],
  ["(?:every|each) week|weekly|once a week", () => ({ isWeekly: true })],
  [
    String.raw`(?:on |every )?(?:the )?(?:(first|last) day|(first)(?= of)|(\d\d?)(?:st|nd|rd|th))(?: of (?:every|each|the) month)?`,
    ([, word, first, number]) => ({
      date: number ?? (/first/i.test(word ?? first ?? "") ? "1" : "L"),
    }),
  ],
  ["(?:every|each) month|monthly|once a month", () => ({ date: "1" })],
  [
    "(?:(?:every|each|in the|at) )?(morning|afternoon|evening|night)(?:s|ly)?",
    ([, part = ""]) => ({ partOfDay: part.toLowerCase() as Reading["partOfDay"] }),
  ],
  [
    `(?:from|between) (${TIME})(?:${THROUGH}| and )(${TIME})`,
    ([, from = "", to = ""]) => ({ hours: [from, to] }),
  ],
  [
    `(?:(?:at|@) ?${TIME}|${MARKED_TIME})(?:(?:,? and (?:at )?| ?& ?)${TIME}|, ?${MARKED_TIME}|, ?\\d\\d?(?=,| and ))*`,
    ([all]) => ({ times: all.match(new RegExp(TIME, "gi")) ?? [] }),
  ],
  [
    String.raw`\(?(?:in )?((?:${REGION})/[\w/+-]+|(?:utc|gmt) ?[+-] ?\d\d?)(?: time)?\)?`,
    ([, name = ""]) => ({ zone: requireZone(name) }),
  ],
  [String.raw`\(?(?:in )?([a-z]+(?: [a-z]+)?) time\)?`, ([, name = ""]) => zoneIfKnown(name)],
  [String.raw`\(?(?:in )?([a-z]{2,8})\)?`, ([, name = ""]) => zoneIfKnown(name, [])],
];
const PATTERNS = PHRASES.map(
  ([source, read]) => [new RegExp(`^[\\s,]*(?:${source})(?![\\w'’])`, "i"), read] as const,
);

export interface ReadSchedule {
  cron: string;
  zone: string | undefined;
  /** What was understood, in words. */
  said: string | undefined;
  rest: string;
}

/** The schedule that leads the text. Throws a Refusal for one that cron cannot keep. */
export function readSchedule(text: string): ReadSchedule | undefined {
  const reading: Reading = {};
  let rest = text;
  for (let found = readPhrase(rest, reading); found; found = readPhrase(rest, reading)) {
    Object.assign(reading, found.reading);
    rest = rest.slice(found.length);
  }
  const { cron, zone, times, hours, ...days } = reading;
  if (cron) return { cron, zone, said: undefined, rest };
  return Object.keys(days).length > 0 ? { ...toCron(reading), zone, rest } : undefined;
}

/** Each thing is said once, so "every day at 9, Monday's tickets" leaves the task whole. */
function readPhrase(
  text: string,
  sofar: Reading,
): { reading: Reading; length: number } | undefined {
  for (const [pattern, read] of PATTERNS) {
    const match = pattern.exec(text);
    const reading = match && read(match);
    if (!reading) continue;
    const isRepeated = Object.keys(reading).some(
      (key) => key in sofar && !(key === "date" && sofar.date === "1"),
    );
    const isAfterClause =
      /^\s*,/.test(text) && !/^[\s,]*(?:at|on|in|from|between|every|each)\b/i.test(text);
    const isTask = isAfterClause && !reading.zone && !reading.times;
    if (!isRepeated && !isTask) return { reading, length: match[0].length };
  }
  return undefined;
}

function toCron(reading: Reading): { cron: string; said: string } {
  const { everyMinutes, date, partOfDay, hours, isWeekly } = reading;
  const weekdays = reading.weekdays ?? (isWeekly ? [1] : undefined);
  if (date && weekdays) throw cannotKeep("a day of the month together with a day of the week");
  const days = `${date ?? "*"} * ${weekdays?.join(",") ?? "*"}`;
  const onDays = date
    ? `on ${date === "L" ? "the last day" : `day ${date}`} of every month`
    : weekdays &&
      `every ${weekdays.join() === "1,2,3,4,5" ? "weekday" : list(weekdays.map((day) => DAYS[day] ?? ""))}`;

  if (everyMinutes !== undefined) {
    const isHours = everyMinutes % 60 === 0;
    const step = isHours ? everyMinutes / 60 : everyMinutes;
    if (!step || (isHours ? 24 : 60) % step !== 0)
      throw cannotKeep("a period that does not divide an hour or a day");
    if (reading.times || partOfDay) throw cannotKeep("a period together with a time of day");
    const [first, last] = hours?.map((time) => clockOf(time, undefined).hour) ?? [0, 23];
    const end = (last ?? 0) < (first ?? 0) && (last ?? 0) < 12 ? (last ?? 0) + 12 : last;
    const span = hours ? `${first}-${isHours ? end : (end ?? 0) - 1}` : "*";
    const cron = isHours ? `0 ${span}/${step} ${days}` : `*/${step} ${span} ${days}`;
    const period = `every ${step === 1 ? "" : `${step} `}${isHours ? "hour" : "minute"}${step === 1 ? "" : "s"}`;
    return {
      cron,
      said: [period, hours && `from ${first}:00 to ${end}:00`, onDays].filter(Boolean).join(", "),
    };
  }
  if (hours) throw cannotKeep("a span of hours with no period");
  const usual = { hour: partOfDay ? PARTS_OF_DAY[partOfDay] : USUAL_HOUR, minute: 0 };
  const times = reading.times?.map((time) => clockOf(time, partOfDay)) ?? [usual];
  if (new Set(times.map(({ minute }) => minute)).size > 1)
    throw cannotKeep("times with different minutes");
  const at = list(times.map(({ hour, minute }) => `${hour}:${String(minute).padStart(2, "0")}`));
  const cron = `${times[0]?.minute} ${times.map(({ hour }) => hour).join(",")} ${days}`;
  return { cron, said: `${onDays ?? "every day"} at ${at}` };
}

function cannotKeep(what: string): Refusal {
  return new Refusal(
    `One routine cannot keep ${what}. Make two, or give five fields of cron, as in \`routine: cron 0 9 * * 1-5, …\`.`,
  );
}

function list(items: string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}

function daysIn(text: string): number[] {
  const indexOf = (name: string): number =>
    DAYS.findIndex((day) => day.slice(0, 3).toLowerCase() === name.slice(0, 3).toLowerCase());
  const days = text.split(new RegExp(AND, "i")).flatMap((item) => {
    const [first = 0, last = first] = item.split(new RegExp(THROUGH, "i")).map(indexOf);
    return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => (first + step) % 7);
  });
  return [...new Set(days)].sort();
}

function clockOf(time: string, partOfDay: Reading["partOfDay"]): { hour: number; minute: number } {
  if (/^[a-z]/i.test(time)) return { hour: /night/i.test(time) ? 0 : 12, minute: 0 };
  const [written = 0, minute = 0] = time.match(/\d+/g)?.map(Number) ?? [];
  const half = /([ap])\.?m/i.exec(time)?.[1]?.toLowerCase();
  if (written > (half ? 12 : 23) || minute > 59)
    throw new Refusal(`${quoted(time)} is not a time of day.`);
  if (half) return { hour: (written % 12) + (half === "p" ? 12 : 0), minute };
  if (partOfDay === "night")
    return { hour: written > 5 && written <= 12 ? (written + 12) % 24 : written, minute };
  return {
    hour: partOfDay && partOfDay !== "morning" && written < 12 ? written + 12 : written,
    minute,
  };
}

function zoneIfKnown(
  name: string,
  places = Intl.supportedValuesOf("timeZone"),
): Reading | undefined {
  const city = `/${name.replace(" ", "_").toLowerCase()}`;
  const zone =
    ZONES.find(([spelling]) => spelling.test(name))?.[1] ??
    places.find((each) => each.toLowerCase().endsWith(city));
  return zone ? { zone } : undefined;
}

function requireZone(name: string): string {
  // In these zones' names the sign is the other way round.
  const [, sign, hours] = /([+-]) ?(\d+)$/.exec(/^(?:utc|gmt)/i.test(name) ? name : "") ?? [];
  const zone = findZone(sign ? `Etc/GMT${sign === "+" ? "-" : "+"}${Number(hours)}` : name);
  if (zone) return zone;
  throw new Refusal(`${quoted(name)} is not a time zone. Give one such as Europe/Paris, or UTC.`);
}
