import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { withProxy } from "../../../src/http/proxy.ts";
import { startProxy } from "../../servers/proxy/index.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { folderWith } from "../../tools/commands/project.ts";
import { download, sandboxed, serve } from "./helpers.ts";

const onLinux = test.runIf(process.platform === "linux");

afterEach(() => vi.unstubAllEnvs());

describeSandboxed("what a command sees", () => {
  test("it works in its workspace and leaves only the scratch folder beside its own files", async () => {
    const { run, workspace } = await sandboxed();
    const result = await run(
      "mkdir part; echo 'é $x' >.gitconfig; echo a; echo b >/dev/stderr; exit 3",
    );
    expect(result).toEqual({ exitCode: 3, output: "a\nb\n" });
    expect(readdirSync(workspace).sort()).toEqual([".gitconfig", ".troupe-scratch", "part"]);
    expect(readFileSync(join(workspace, ".gitconfig"), "utf8")).toBe("é $x\n");

    const there = await run('echo "$PWD $HOME $NOTE"; cat', {
      cwd: "part",
      env: { NOTE: "'$(id)" },
    });
    expect(there.output).toBe(`${workspace}/part ${workspace}/.troupe-scratch/home '$(id)\n`);
  });

  test("a workspace may have an awkward name or lie behind a link, and a script may be long", async () => {
    const { run } = await sandboxed();
    const real = folderWith({ "a.txt": "found" }, "troupe it's é ");
    const workspace = join(folderWith(), "link");
    symlinkSync(real, workspace);
    const result = await run(`# ${"x".repeat(200_000)}\ncat a.txt`, { workspace, cwd: workspace });
    expect(result).toEqual({ exitCode: 0, output: "found" });
  });

  test("a bad folder or variable is refused by name", async () => {
    const { run } = await sandboxed();
    await expect(run("true", { cwd: "../other" })).rejects.toThrow("../other is outside");
    const workspace = folderWith({}, "troupe-[a]-");
    await expect(run("true", { workspace })).rejects.toThrow(`cannot handle ${workspace}`);
    await expect(run("true", { env: { "A;B": "" } })).rejects.toThrow('"A;B" cannot name');
  });

  test("files outside the workspace can be neither read nor changed", async () => {
    const outside = folderWith({ "notes.txt": "private words" });
    const { run } = await sandboxed();
    const { output } = await run(
      `cat ${outside}/notes.txt; ln -s ${outside}/notes.txt link; cat link; echo x >link; echo x >${outside}/new`,
    );
    expect(output).not.toContain("private words");
    expect(readdirSync(outside)).toEqual(["notes.txt"]);
    expect(readFileSync(join(outside, "notes.txt"), "utf8")).toBe("private words");
  });

  test("hidden paths stay hidden inside a readable folder, around the workspace", async () => {
    const app = folderWith({
      "shared.txt": "for everyone",
      ".env": "private env",
      "troupe.yaml": "private settings",
      "data/troupe.db": "private database",
      "data/threads/other/work.txt": "private work",
      "data/threads/mine/work.txt": "my work",
    });
    const hidden = ["data", ".env", "troupe.yaml"].map((name) => join(app, name));
    const { run } = await sandboxed({ read: [app, join(app, "data/threads/other")] }, hidden);
    const workspace = join(app, "data/threads/mine");
    const { output } = await run(`grep -r '' ${app}; touch made ${app}/made`, { workspace });
    expect(output).toContain("for everyone");
    expect(output).toContain("my work");
    expect(output).not.toContain("private");
    expect([workspace, app].map((folder) => existsSync(join(folder, "made")))).toEqual([
      true,
      false,
    ]);
  });

  test("a hidden file that appears between two commands is hidden from the second", async () => {
    const app = folderWith({ "shared.txt": "for everyone" });
    const { run } = await sandboxed({ read: [app] }, [join(app, ".env")]);
    await run("true");
    writeFileSync(join(app, ".env"), "private env");
    const { output } = await run(`grep -r '' ${app}`);
    expect(output).toContain("for everyone");
    expect(output).not.toContain("private");
  });

  test("a toolchain on PATH runs, without its credentials or the rest of home", async () => {
    const home = folderWith({
      "kit/bin/deno": '#!/bin/sh\ncat "$(dirname "$0")/../lib/version"',
      "kit/lib/version": "kit 1.0",
      "kit/etc/npmrc": "private token",
      "kit/credentials.toml": "private token",
      "bin/deploy": "private script",
      ".npmrc": "//example.test/:_authToken=private-token",
    });
    chmodSync(join(home, "kit/bin/deno"), 0o755);
    vi.stubEnv("HOME", home);
    vi.stubEnv("PATH", `${home}/kit/bin:${home}/bin:${process.env.PATH}`);
    const { run } = await sandboxed();
    expect((await run("deno")).output).toBe("kit 1.0");
    expect((await run(`grep -r '' ${home} ~`)).output).not.toContain("private");
  });

  test("our environment is in no process that it can see", async () => {
    vi.stubEnv("SLACK_BOT_TOKEN", "made-up-token");
    const { run } = await sandboxed();
    for (const network of [undefined, "registries"] as const) {
      const script = `env; cat /proc/[0-9]*/environ; test -e /proc/${process.pid} && echo SEES_US`;
      const { output } = await run(script, { network });
      expect(output).toContain("HOME=");
      expect(output).not.toMatch(/made-up-token|SEES_US/);
    }
  });

  onLinux("it has no capabilities, its own IPC, and nowhere else to write", async () => {
    const { run } = await sandboxed();
    const { output } = await run("grep ^Cap /proc/self/status");
    expect(new Set(output.match(/\b[0-9a-f]{16}\b/g))).toEqual(new Set(["0".repeat(16)]));
    const ours = readlinkSync("/proc/self/ns/ipc");
    expect((await run("readlink /proc/self/ns/ipc")).output).toMatch(/^ipc:/);
    expect((await run("readlink /proc/self/ns/ipc")).output).not.toContain(ours);
    const writable = await run("for d in / /*/ /proc/sys/kernel/*; do test -w $d && echo $d; done");
    expect(writable.output).toBe("/tmp/\n");
  });

  onLinux("temporary folders are shared with no other command", async () => {
    const { run, workspace } = await sandboxed();
    const name = `${workspace.split("/").at(-1)}-note`;
    const paths = `/tmp/${name} /dev/shm/${name} "$TMPDIR/${name}"`;
    expect((await run(`echo left behind | tee ${paths}`)).exitCode).toBe(0);
    const other = await run(`cat ${paths}`, { workspace: folderWith() });
    expect(other.output).not.toContain("left behind");
    expect(existsSync(`/tmp/${name}`)).toBe(false);
  });
});

describeSandboxed("the network", () => {
  onLinux("an install goes through the company's proxy, whose password it never sees", async () => {
    const registry = await serve({ "/package": "the package" });
    const login = { user: "ada", password: "open-sesame" };
    const proxy = await startProxy({ "registry.test": registry.url }, { login });
    onTestFinished(proxy.close);
    const url = new URL(proxy.url);
    const { output } = await withProxy({ https: url, http: url, bypass: [] }, async () => {
      const { run } = await sandboxed({ registries: ["registry.test"] });
      return run(`env; ${download("http://registry.test/package")}`, { network: "registries" });
    });
    expect(output).toContain("the package");
    expect(output).not.toContain(login.password);
  });

  onLinux("only installs reach a listed registry, and they reach nothing else", async () => {
    const registry = await serve({ "/package": "the package" });
    const other = await serve({ "/page": "a page" });
    const { run } = await sandboxed({ registries: [registry.host] });
    const network = "registries";

    const install = await run(download(`${registry.url}/package`), { network });
    expect(install).toEqual({ exitCode: 0, output: "the package\n" });
    expect((await run(download(`${other.url}/page`), { network })).output).toContain("403");
    const direct = await run(`no_proxy='*' ${download(`${other.url}/page`)}`, { network });
    expect(direct.output).toContain("refused");

    // Not even with the settings of an install, while the proxy is running.
    const proxy = (await run('printf %s "$http_proxy"', { network })).output;
    for (const env of [{}, { http_proxy: proxy }] as Record<string, string>[]) {
      expect((await run(download(`${registry.url}/package`), { env })).output).toContain("refused");
    }
    expect((await run("find /tmp -type s")).output).toBe("");
    expect(registry.requests).toEqual(["/package"]);
    expect(other.requests).toEqual([]);
  });

  test("a command can call a server that it started", async () => {
    const { run } = await sandboxed();
    const program = `const s = http.createServer((_, r) => r.end("pong")).listen(0, "127.0.0.1", async () => {
      console.log(await (await fetch("http://127.0.0.1:" + s.address().port)).text()); process.exit(); })`;
    expect(await run(`node -e '${program}'`)).toEqual({ exitCode: 0, output: "pong\n" });
  });
});
