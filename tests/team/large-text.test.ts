import { expect, test } from "vitest";
import { drafter } from "../../src/team/conversation/tidy.ts";
import { readChoice } from "../../src/team/supervisor/choice.ts";
import { findJsonObject } from "../../src/team/text/text.ts";

test("JSON that is beyond repair is given up, and a valid object after it is still found", () => {
  expect(findJsonObject(`{a:${"`a".repeat(10_000)}} {"next":"Bob"}`)).toEqual({ next: "Bob" });
  expect(findJsonObject(`${"{a}".repeat(50_000)}{"next":"Bob"}`)).toEqual({ next: "Bob" });
});

test("a long document with ordinary slips is mended", () => {
  const json = `{"items": [${'"one line\nand another",'.repeat(2000)}]}`;
  expect(findJsonObject(json)).toEqual({ items: Array(2000).fill("one line\nand another") });
});

test("a choice is found after 200,000 blank lines", () => {
  const text = `Not Ann.${"\n".repeat(200_000)}x\n**Next**: Bob`;
  const options = [{ name: "Ann" }, { name: "Bob" }];
  expect(readChoice({ text, toolCalls: [] }, options)).toEqual({ next: "Bob" });
});

test("the drafts of a reply add up to a multiple of its length, and a new start is shown", () => {
  const drafts: string[] = [];
  const write = drafter("Ann", (_role, draft) => drafts.push(draft));
  const reply = "word".repeat(25_000);
  for (let end = 4; end <= reply.length; end += 4) write(reply.slice(0, end));
  expect(drafts.reduce((sum, { length }) => sum + length, 0)).toBeLessThan(102 * reply.length);
  expect(drafts.slice(0, 2)).toEqual(["word", "wordword"]);
  write("Again");
  expect(drafts.at(-1)).toBe("Again");
});
