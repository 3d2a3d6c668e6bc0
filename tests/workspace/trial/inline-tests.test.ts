import { expect, test } from "vitest";
import { describePatch } from "../../../src/workspace/trial/describe-patch.ts";
import { writeFiles } from "../../servers/github/repository.ts";
import { settingsWith, signal, Thread, temporaryFolder } from "../harness.ts";

const code = (value: number) => `pub fn one() -> i32 {\n    ${value}\n}\n`;
const tests = (checks: string) =>
  `\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn works() {\n${checks}    }\n}\n`;
const [IS_ONE, IS_TWO] = [1, 2].map((value) => `        assert_eq!(super::one(), ${value});\n`);
const BELOW = "\npub fn below() {}\n";

async function describeChange(before: string, after: string) {
  const folder = temporaryFolder();
  writeFiles(folder, { "src/lib.rs": before });
  const thread = new Thread(settingsWith(), folder);
  await thread.call("write_file", { path: "src/lib.rs", content: after });
  return thread.workspace().inspect(signal, describePatch);
}

test.each([
  ["a first test", code(1), code(1) + tests(IS_ONE)],
  ["a check", code(1) + tests("") + BELOW, code(1) + tests(IS_ONE) + BELOW],
])("adding %s inside a Rust file changes no code", async (_what, before, after) => {
  expect(await describeChange(before, after)).toMatchObject({
    code: [],
    tests: ["src/lib.rs"],
  });
});

test("a change beside a Rust file's tests changes no test", async () => {
  const patch = await describeChange(code(2) + tests(IS_ONE), code(1) + tests(IS_ONE) + BELOW);
  expect(patch).toMatchObject({ code: ["src/lib.rs"], tests: [] });
});

test.each([
  ["rewrites", code(2) + tests(IS_TWO)],
  ["drops", code(2)],
])("a patch that %s a test inside a Rust file changes that test", async (_how, after) => {
  const patch = await describeChange(code(1) + tests(IS_ONE), after);
  expect(patch.tests).toEqual(["src/lib.rs"]);
});
