import { expect, test } from "vitest";
import { lastTime, timesAfter } from "../../../src/config/schedule.ts";
import { fingerprintOf } from "../../../src/threads/triggers/routines/alerts.ts";
import { checkSchedule, readRoutine } from "../../../src/threads/triggers/routines/read-routine.ts";

test.each([
  ["every weekday at 9:00, sum up", "0 9 * * 1,2,3,4,5", undefined],
  ["Every weekday at 9 sum up", "0 9 * * 1,2,3,4,5", undefined],
  ["on weekdays at 9.30am Europe/Paris: sum up", "30 9 * * 1,2,3,4,5", "Europe/Paris"],
  ["at 5pm on Fridays (New York time), sum up", "0 17 * * 5", "America/New_York"],
  ["every Monday and Thursday at 08:15 PST, sum up", "15 8 * * 1,4", "America/Los_Angeles"],
  ["every Mon, Wed, Fri at noon UTC - sum up", "0 12 * * 1,3,5", "UTC"],
  ["Fri-Mon at midnight utc+2, sum up", "0 0 * * 0,1,5,6", "Etc/GMT-2"],
  ["daily at 9, 13 and 17, sum up", "0 9,13,17 * * *", undefined],
  ["every day at 12am, sum up", "0 0 * * *", undefined],
  ["every evening at 6, sum up", "0 18 * * *", undefined],
  ["every weekday morning, sum up", "0 9 * * 1,2,3,4,5", undefined],
  ["nightly at 2, sum up", "0 2 * * *", undefined],
  ["weekly, sum up", "0 9 * * 1", undefined],
  ["every week on Tuesday at 10:00, sum up", "0 10 * * 2", undefined],
  ["every 15 minutes, sum up", "*/15 * * * *", undefined],
  ["hourly on weekdays from 9 to 5, sum up", "0 9-17/1 * * 1,2,3,4,5", undefined],
  ["every 2 hours\nsum up", "0 */2 * * *", undefined],
  ["on the 1st of every month at 7:00, sum up", "0 7 1 * *", undefined],
  ["every month on the 15th, sum up", "0 9 15 * *", undefined],
  ["on the last day of the month, sum up", "0 9 L * *", undefined],
  ["cron 0 9 * * 1-5, sum up", "0 9 * * 1-5", undefined],
  ["`30 6 * * MON` Asia/Tokyo sum up", "30 6 * * MON", "Asia/Tokyo"],
  ["sum up every weekday at 9:00.", "0 9 * * 1,2,3,4,5", undefined],
])("%j is the schedule %s", (text, cron, zone) => {
  expect(readRoutine(text)).toMatchObject({ trigger: { cron, zone }, task: "sum up" });
  checkSchedule({ cron, zone: zone ?? "UTC" });
});

test.each([
  ["every day at 9, Monday's tickets need a look", "Monday's tickets need a look"],
  ["every day at 9, daily report please", "daily report please"],
  ["every day at 9, 3 oldest tickets", "3 oldest tickets"],
  ["every day at 9, CI/CD health check", "CI/CD health check"],
  ["every day at 9 time the build", "time the build"],
  ["every Friday, list what ships on Monday", "list what ships on Monday"],
  ["when Sentry posts here, repo=shop find the cause", "repo=shop find the cause"],
  ["find the cause whenever **Sentry** posts an alert in this channel", "find the cause"],
])("the task of %j is kept whole", (text, task) => {
  expect(readRoutine(text).task).toBe(task);
});

test.each([
  ["sum up", "cannot tell when"],
  ["every other week, sum up", "cannot tell when"],
  ["every day at 9", "what the team should do"],
  ["every day except Sunday, sum up", "except Sunday"],
  ["every day at 9, except on Sundays, sum up", "except on Sundays"],
  ["every day at 9 Mars time, sum up", "Mars time"],
  ["when Sentry posts about checkout, look", "about checkout"],
  ["every day at 25:00, sum up", "not a time of day"],
  ["every day at 9 Europe/Pariss, sum up", "not a time zone"],
  ["every 45 minutes, sum up", "does not divide"],
  ["every day at 9:00 and 17:30, sum up", "different minutes"],
])("%j is refused", (text, reason) => {
  expect(() => readRoutine(text)).toThrow(reason);
});

test.each(["* * * * *", "*/5 * * * *", "0,10 9 1 * *", "5,55 * * * *"])(
  "%s is too frequent for the chat",
  (cron) => {
    expect(() => checkSchedule({ cron, zone: "UTC" })).toThrow("at most every 15 minutes");
  },
);

test.each([
  ["2027-03-26T12:00Z", "2027-03-30T12:00Z"],
  ["2027-10-29T12:00Z", "2027-11-02T12:00Z"],
])("02:30 comes once a day as the clocks change after %s", (from, to) => {
  const schedule = { cron: "30 2 * * *", zone: "Europe/Paris" };
  const fired = new Set();
  for (let now = Date.parse(from); now < Date.parse(to); now += 1_800_000) {
    const due = lastTime(schedule, now);
    if (due > Date.parse(from)) fired.add(due);
    expect(due).toBeLessThanOrEqual(now);
  }
  expect([...fired]).toEqual(timesAfter(schedule, Date.parse(from), 4));
});

const printOf = (text) => fingerprintOf({ quoted: [{ text }], files: [] });

test.each([
  ["KeyError in cart.py at 2027-01-01T09:00:03Z", "KeyError in cart.py at 2027-01-02T11:41:59Z"],
  ["KeyError, 3 events, 1 user", "KeyError, 1,204 events, 88 users"],
  ["KeyError **Events:** 3", "KeyError **Events:** 41"],
  ["CPU at 91.5% for 5 minutes", "CPU at 97% for 10 minutes"],
  ["[KeyError](https://s.test/issues/7?event=1)", "[KeyError](https://s.test/issues/7?event=2)"],
  ["trace 4bf92f3577b34da6a3ce929d0e0e4736", "trace 00f067aa0ba902b7aa0ba902b700f067"],
])("%j is repeated by %j", (first, second) => {
  expect(printOf(second)).toBe(printOf(first));
});

test.each([
  ["HTTP 500 on /cart", "HTTP 404 on /cart"],
  ["KeyError at cart.py:12", "KeyError at cart.py:80"],
  ["TypeError at app.js:12:30", "TypeError at app.js:45:10"],
  ["db-1 is down", "db-2 is down"],
  ["https://s.test/issues/7", "https://s.test/issues/8"],
])("%j is not repeated by %j", (first, second) => {
  expect(printOf(second)).not.toBe(printOf(first));
});
