import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readText } from "../../../src/workspace/commands/workspace-files.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { sandboxed } from "../../workspace/sandbox/helpers.ts";
import { folderWith, project } from "./project.ts";

describeSandboxed("shell", () => {
  test("runs in the working folder as one change, with the repository's variables", async () => {
    const { sandbox } = await sandboxed();
    const options = { part: "api", env: { NAME: "shop" } };
    const { call, tools } = project(sandbox, { "api/a.txt": "in api" }, options);
    expect(await call("shell", { command: 'cat a.txt; echo " $NAME"; exit 2' })).toEqual({
      text: "in api shop\nExit code 2.\nChanged: made.txt.",
      data: { exitCode: 2, changed: ["made.txt"] },
      checkpoint: "checkpoint-1",
    });
    expect(tools.map((tool) => tool.repeatable)).toEqual([true, true, true, true, true]);
  });

  test("long output keeps its start and end, and its advice gets the rest", async () => {
    const { sandbox } = await sandboxed();
    const { call } = project(sandbox, { "api/a.txt": "" }, { part: "api" });
    const { text } = await call("shell", { command: "seq 20000" });
    expect(text.length).toBeLessThan(13_000);
    expect(text).toMatch(/^1\n2\n.*\n20000\nExit code 0/s);
    const [, lastShown, command] = /(\d+)\n\[Cut.*`(.*)`/.exec(text) ?? [];
    const rest = await call("shell", { command });
    expect(rest.text.split("\n")[0]).toBe(String(Number(lastShown) + 1));
  });

  test.each([".troupe-scratch", ".troupe-scratch/logs"])(
    "a link at %s does not redirect the log",
    async (path) => {
      const { sandbox } = await sandboxed();
      const outside = folderWith({ "keep.txt": "" });
      const { call, root } = project(sandbox);
      const { text } = await call("shell", {
        command: `rm -rf ${path}; ln -s ${outside} ${path}; seq 20000`,
      });
      expect(readdirSync(outside)).toEqual(["keep.txt"]);
      const [log = ""] = /\.troupe-scratch\S+\.log/.exec(text) ?? [];
      expect(readFileSync(join(root, log), "utf8")).toContain("\n10000\n");
    },
  );

  test("we read no link, linked folder or pipe that a command left", async () => {
    const { sandbox } = await sandboxed();
    const outside = folderWith({ "a.txt": "private" });
    const { call, root } = project(sandbox, { "plain.txt": "plain" });
    await call("shell", {
      command: `ln -s ${outside}/a.txt file; ln -s ${outside} folder; mkfifo pipe`,
    });
    const paths = ["plain.txt", "file", "folder/a.txt", "pipe"];
    const texts = await Promise.all(paths.map((path) => readText(root, join(root, path))));
    expect(texts).toEqual(["plain", undefined, undefined, undefined]);
  });

  test("a limit or a bad call fails with what to try", async () => {
    const { sandbox } = await sandboxed();
    const { call } = project(sandbox, {}, { timeoutMs: 300 });
    const stopped = await call("shell", { command: "sleep 300" });
    expect(stopped).toMatchObject({ failed: true, data: { exitCode: null } });
    expect(stopped.text).toContain("time limit");
    expect((await call("shell", { cmd: "ls" })).text).toContain('"command" is missing');
  });

  test("a discarded run reports its result, and its change is not kept", async () => {
    const { sandbox } = await sandboxed();
    const { call, changes } = project(sandbox);
    expect(await call("shell", { command: "echo 1 | tee scores", discard: true })).toEqual({
      text: "1\nExit code 0.",
      data: { exitCode: 0, changed: [] },
    });
    expect(changes).toEqual([]);
  });

  test("a change that fills the disk is not kept", async () => {
    const { sandbox } = await sandboxed({ diskMb: 2 });
    const { call, changes } = project(sandbox);
    const result = await call("shell", { command: "head -c 9000000 /dev/zero >big" });
    expect(result).toMatchObject({ failed: true, text: expect.stringContaining("disk limit") });
    expect(changes).toEqual([]);
  });
});
