import { expect, test } from "vitest";
import { scrubberFor } from "../../../src/team/log/scrub.ts";

const TABLE = "name,pay\nann,8100\nbo,7200\ncy,6300\ndi,5400\n";

test.each([
  ["as a file", TABLE],
  ["with Windows's line ends", TABLE.replaceAll("\n", "\r\n")],
  ["in JSON", JSON.stringify({ content: TABLE })],
  ["from its second row on", TABLE.slice(TABLE.indexOf("ann"))],
  ["after a long line", `The pay of each of us:\n${TABLE}`],
])("a deleted table of short rows is erased %s", (_how, copy) => {
  expect(scrubberFor([`The pay of each of us:\n${TABLE}`])(copy)).not.toMatch(/\d00|pay/);
});

test("short lines that any text may hold are left", () => {
  const other = "if (ready) {\n      go();\n    }\n  }\n}\nThanks!";
  expect(scrubberFor(["      stop();\n    }\n  }\n}", "Thanks!"])(other)).toBe(other);
});
