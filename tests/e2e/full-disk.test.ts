import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startSlack } from "../servers/slack/index.ts";
import { isFullSuite } from "../support/needs.ts";
import { describeSandboxed } from "../support/sandbox.ts";
import type { Launched } from "../support/serve.ts";
import { lacksVolume, mountVolume } from "../support/volume.ts";
import { Conversation } from "./conversation.ts";
import { calls, held, type Script, type ScriptedModel, startScriptedModel } from "./script.ts";

const files = {
  "troupe.yaml": "teams: [./solo.yaml]\ndefaultTeam: solo\n",
  "solo.yaml": `name: solo
supervisor: sop
roles:
  - { name: Alice, watch: [UserRequirement], actions: [{ name: Work, tools: [shell] }] }
`,
};
const STACK = /"stack"|\n\s+at /;
const LONG_REPLY = `A reply that was paid for. ${"It is long. ".repeat(200)}`.trim();
const shell = (command: string) => calls("shell", { command });

describeSandboxed("on a volume of 128 MB", () => {
  describe.skipIf(lacksVolume)("serve", () => {
    let volume: Awaited<ReturnType<typeof mountVolume>>;
    let chat: Awaited<ReturnType<typeof startSlack>>;
    let model: ScriptedModel;
    let serve: Launched;
    const troupe = (...args: string[]) => volume.troupe(args, { servers: [chat, model], files });
    const start = () => {
      serve = troupe("serve");
      return serve.printed("Troupe is ready");
    };
    const talk = async (...Alice: Extract<Script[string], unknown[]>) => {
      const conversation = new Conversation(chat, model.cast({ Alice }));
      await conversation.start();
      return conversation;
    };
    const workspaces = () => readdirSync(join(volume.data, "workspaces"));
    const pathsOf = (name: string) =>
      readdirSync(join(volume.data, "workspaces"), { recursive: true, encoding: "utf8" })
        .filter((path) => path.endsWith(`/${name}`))
        .map((path) => join(volume.data, "workspaces", path));

    beforeAll(async () => {
      [volume, chat, model] = await Promise.all([
        mountVolume(128, 4000),
        startSlack(),
        startScriptedModel(),
      ]);
      await start();
    });
    afterAll(async () => {
      await serve.signal("SIGKILL");
      await Promise.all([volume.close(), chat.close(), model.close()]);
    });

    test("commands that would fill it are stopped and undone, and another thread's goes on", async () => {
      const bystander = await talk(
        shell(
          "head -c 500000 /dev/zero >waiting; until [ -e go ]; do sleep .1; done; rm go; echo fine",
        ),
      );
      await expect.poll(() => pathsOf("waiting")).toHaveLength(1);
      const before = volume.freeMb();
      const forEver = (write: string) => `while :; do ((i++)); ${write}; done`;
      const hogs = [
        "head -c 1G /dev/zero >out/big",
        "fallocate -l 120M out/big",
        forEver("head -c 5M /dev/zero | tee $TMPDIR/$i >$HOME/$i"),
        forEver("exec {held}>out/gone && rm out/gone && head -c 9M /dev/zero >&$held"),
        forEver("touch out/$i-{1..200}"),
      ];
      const threads = await Promise.all(
        hogs
          .slice(0, isFullSuite ? undefined : 3)
          .map((hog) =>
            talk(
              shell("mkdir out; echo out >.gitignore; echo earlier >out/old; echo one >app.txt"),
              shell(`echo two >app.txt; echo be''gun; ${hog}`),
              shell('echo "left:" $(cat app.txt out/old; ls out)'),
            ),
          ),
      );

      for (const each of threads) {
        await each.closing();
        const { text } = await each.request("Alice", 4);
        expect(text).toMatch(/begun.*stopped at the disk limit.*Undone: /s);
        expect(text).toContain("left: one earlier old\n");
      }
      expect(volume.freeMb()).toBeGreaterThan(before - 5);
      await expect.poll(() => pathsOf("waiting")).toHaveLength(1);
      writeFileSync(join(pathsOf("waiting")[0], "..", "go"), "");
      await bystander.closing();
      expect((await bystander.request("Alice", 2)).text).toContain("fine\nExit code 0.");
      expect(serve.output).not.toMatch(STACK);
    });

    test("a change that the store has no room for is refused by name", async () => {
      const t = await talk(shell("echo kept >app.txt; head -c 60M /dev/zero >data.bin"));
      await t.closing();
      expect((await t.request("Alice", 2)).text).toMatch(
        /the disk has little room\. Undone: data\.bin \(60 MB\).*Changed: app\.txt\./s,
      );
    });

    test("when it fills from outside, each thread and the log get one line, and nothing is lost", async () => {
      const reply = held();
      const thinking = await talk(reply);
      const working = await talk(
        shell("touch $TMPDIR/busy; until [ -e $TMPDIR/go ]; do sleep .1; done; echo made >app.txt"),
      );
      await thinking.request("Alice");
      await expect.poll(() => pathsOf("busy")).toHaveLength(1);
      const logged = serve.stderr.length;

      const late = new Conversation(chat, model.cast());
      await volume.whileFull(async () => {
        reply.release(LONG_REPLY);
        await Promise.all([thinking.sees("disk is full"), working.sees("disk is full")]);
        await late.start();
        await late.sees("disk is full");
      });

      // The command was stopped, and runs again.
      await expect.poll(() => pathsOf("busy")).toHaveLength(1);
      writeFileSync(join(pathsOf("busy")[0], "..", "go"), "");
      await Promise.all([thinking.closing(), working.closing(), late.closing()]);
      expect(thinking.speeches()).toEqual([`Alice: ${LONG_REPLY}`]);
      expect(thinking.part.requests()).toHaveLength(1);
      expect((await working.request("Alice", 2)).text).toContain("Exit code 0.\nChanged: app.txt.");
      for (const each of [thinking, working, late])
        expect(each.matching("disk is full")).toHaveLength(1);
      const complaints = serve.stderr.slice(logged).match(/.*"level":"(warn|error)".*/g);
      expect(complaints).toEqual([expect.stringContaining("The disk is full.")]);
      expect(serve.output).not.toMatch(STACK);
    });

    test.runIf(isFullSuite)("`troupe run` waits for room too", async () => {
      const reply = held();
      const part = model.cast({ Alice: [reply] });
      const run = troupe("run", `write the note for ${part.marker}`);
      await expect.poll(() => part.requests()).toHaveLength(1);
      await volume.whileFull(async () => {
        reply.release(LONG_REPLY);
        await run.printed("disk is full");
      });
      const { code, stdout, stderr } = await run.ended;
      expect(code).toBe(0);
      expect(stdout).toMatch(/Troupe's disk is full.*A reply that was paid for/s);
      expect(stderr.trim().split("\n")).toEqual([expect.stringContaining("The disk is full.")]);
    });

    test("when it is full, `runs delete` works and `serve` starts, with no reserve too", async () => {
      await serve.signal("SIGTERM");
      const count = workspaces().length;
      volume.fill();
      expect(await troupe("runs", "delete", "2").ended).toEqual({
        code: 0,
        stdout: "Deleted run 2.\n",
        stderr: "",
      });
      expect(workspaces()).toHaveLength(count - 1);

      // As the data folder of an earlier release is.
      rmSync(join(volume.data, "reserve"));
      volume.fill();
      await start();
      expect(serve.output).not.toMatch(STACK);
      expect(workspaces().length).toBeLessThan(count - 1);
      volume.empty();
      await (await talk(shell("true"))).closing();
      await expect.poll(() => existsSync(join(volume.data, "reserve"))).toBe(true);
    });
  });
});
