import fc from "fast-check";
import { expect, test } from "vitest";
import { defineRole } from "../../../src/team/definitions.ts";
import { parseCommand } from "../../../src/threads/commands/parse.ts";
import { calledRole, isAside, withoutBot } from "../../../src/threads/parsing/mentions.ts";
import { parseDollars, parseOptions } from "../../../src/threads/parsing/options.ts";

const seeded = { seed: 20, numRuns: 300 };

test.each([
  "finish",
  "Finish.",
  "“finish”",
  "`finish`",
  "**FINISH!**",
  "\u00a0finish\u200b",
  "/finish",
  "ｆｉｎｉｓｈ",
  "„finish“",
  "finish。",
  "— finish…",
  "/troupe finish",
  "*<@bot>* finish",
])("%j is the finish command", (text) =>
  expect(parseCommand(text)).toMatchObject({ name: "finish" }),
);

test.each([
  "finish the login page",
  "stop words in French",
  "budget for a trip",
  "default values in Go",
  "troupe finish",
  "",
])("%j is no command", (text) => expect(parseCommand(text)).toBeUndefined());

test("budget and default keep their arguments", () => {
  expect(parseCommand("Budget +$2.50.")).toMatchObject({ name: "budget", argument: "+$2.50" });
  const defaultsIn = (text) => parseOptions(parseCommand(text).argument).options;
  expect(defaultsIn("default Team=fix repo=shop")).toEqual({ team: "fix", repo: "shop" });
  expect(parseCommand("Budget: 5")).toMatchObject({ name: "budget", argument: "5" });
  expect(defaultsIn("default team = ‘fix’")).toEqual({ team: "fix" });
  expect(defaultsIn("default team=“fix”")).toEqual({ team: "fix" });
});

test("dollars are never guessed", () => {
  expect(["$3", "2.50", ".5", "4 USD"].map(parseDollars)).toEqual([3, 2.5, 0.5, 4]);
  for (const amount of ["2,50", "-1", "0", "1.2.3", "€2", "1 5", ""]) {
    expect(() => parseDollars(amount)).toThrow("is not a budget");
  }
});

test("options lead the task, and the rest is left as it was written", () => {
  expect(parseOptions("team=fix, repo=“my shop” review= <@U1> <@U2> x=1 fails\n  team=a")).toEqual({
    options: { team: "fix", repo: "my shop", review: "<@U1> <@U2>" },
    task: "x=1 fails\n  team=a",
  });
});

test("the bot may be mentioned at either end", () => {
  expect(["<@bot>: stop", "stop <@bot>", "stop, <@bot>!"].map(withoutBot)).toEqual([
    "stop",
    "stop",
    "stop",
  ]);
  expect(
    ["<@bot> aside: x", "aside x", "<@bot> asides are fun"].map((text) => isAside(text)),
  ).toEqual([true, false, false]);
});

test.each([
  ["Bob, why?", "Bob"],
  ["@bob why?", "Bob"],
  ["tester: why?", "Bob"],
  ["**Bob**, why?", "Bob"],
  ["Bob Two, why?", "Bob Two"],
  ["Bob is wrong", undefined],
  ["Bobby, why?", undefined],
  ["ask Bob, then", undefined],
])("%j calls on %s", (text, name) => {
  const roles = [
    defineRole({ name: "Bob", profile: "Tester", actions: [] }),
    defineRole({ name: "Bob Two", actions: [] }),
  ];
  expect(calledRole(text, roles)?.role.name).toBe(name);
});

test("a command followed by any word is a task", () => {
  const word = fc.stringMatching(/^[a-z]{2,10}$/).filter((text) => !/^(usd|dollars?)$/.test(text));
  const command = fc.constantFrom("finish", "stop", "approve", "budget", "default", "help");
  fc.assert(
    fc.property(command, word, (name, rest) => parseCommand(`${name} ${rest}`) === undefined),
    seeded,
  );
});

test("a command is the same in any letter case, quotes and spaces, with the mention at either end", () => {
  const name = fc.constantFrom("finish", "stop", "resume", "approve", "status", "log", "mute");
  const space = fc.stringMatching(/^[ \t\n\u00a0\u202f\u200b]{0,3}$/);
  const wrap = fc.constantFrom(["", ""], ["“", "”"], ["`", "`"], ["**", "**"], ["«", "»"]);
  const typed = name.chain((word) =>
    fc.tuple(
      fc.mixedCase(fc.constant(word)),
      space,
      wrap,
      fc.constantFrom("", ".", "!"),
      fc.boolean(),
    ),
  );
  const property = fc.property(typed, ([word, gap, [open, close], stop, isLast]) => {
    const text = `${gap}${open}${word}${close}${stop}${gap}`;
    const command = parseCommand(withoutBot(isLast ? `${text}<@bot>` : `<@bot>${text}`));
    expect(command).toMatchObject({ name: word.toLowerCase() });
  });
  fc.assert(property, seeded);
});

test("options read the same in any order and spacing", () => {
  const value = fc.stringMatching(/^[a-z0-9][\w.-]{0,8}$/);
  const options = fc.dictionary(fc.constantFrom("team", "repo", "budget", "candidates"), value);
  const property = fc.property(
    options,
    fc.constantFrom(" ", ", ", "\u00a0", "\n"),
    (given, gap) => {
      const lead = Object.entries(given).map(([key, each]) => `${key}=${each}${gap}`);
      expect(parseOptions(`${lead.join("")}do it`)).toEqual({
        options: { ...given },
        task: "do it",
      });
    },
  );
  fc.assert(property, seeded);
});

test("options never eat or alter the task", () => {
  const task = fc.string({ unit: "grapheme" }).map((text) => `do ${text}`.trim());
  fc.assert(
    fc.property(task, (text) => parseOptions(`team=a budget=2 ${text}`).task === text),
    seeded,
  );
});

test("where no mention is needed, neither does an aside, but a sentence may open with the word", () => {
  expect(isAside("aside: x", true)).toBe(true);
  expect(isAside("Aside from that, make it blue", true)).toBe(false);
  expect(isAside("<@bot> aside from me: x", true)).toBe(true);
});
