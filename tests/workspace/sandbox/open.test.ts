import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { openSandbox } from "../../../src/workspace/sandbox/index.ts";
import { describeSandboxed, sandboxSettings } from "../../support/sandbox.ts";
import { folderWith } from "../../tools/commands/project.ts";
import { download, sandboxed, serve, sleeper } from "./helpers.ts";

afterEach(() => vi.unstubAllEnvs());

function programs(scripts: Record<string, string>) {
  const folder = folderWith(scripts);
  for (const name of Object.keys(scripts)) chmodSync(join(folder, name), 0o755);
  return folder;
}

async function reasonFor(kind: "auto" | "docker" | "podman" | "off") {
  const offer = await openSandbox(sandboxSettings({ kind }), { hidden: [] });
  await offer.close();
  return "off" in offer ? offer.off : "it opened";
}

describe.runIf(process.platform === "linux")("with no sandbox", () => {
  test("the reason names the command that installs it on this system", async () => {
    vi.stubEnv("PATH", programs({ dnf: "" }));
    expect(await reasonFor("auto")).toContain("`sudo dnf install -y bubblewrap socat`");
    expect(await reasonFor("podman")).toContain("`sudo dnf install -y podman`");
    expect(await reasonFor("off")).toContain("sandbox.kind");
  });

  test.each([
    ["cannot start", "echo 'no user namespaces' >&2; exit 1", "no user namespaces"],
    ["confines nothing", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "was readable"],
  ])("a bubblewrap that %s is found out", async (_name, body, expected) => {
    const bwrap = `#!/bin/sh\n[ "$1" = --help ] && exit\n${body}`;
    vi.stubEnv("PATH", `${programs({ bwrap, socat: "" })}:${process.env.PATH}`);
    expect(await reasonFor("auto")).toContain(expected);
  });
});

/** Stands in for a container engine: records each call, and runs `run`'s command on the host. */
function standIn(engine: string, imageExit = 0) {
  const folder = programs({
    [engine]: `#!/bin/sh
      printf '%s\\n' "$@" "token=$SLACK_BOT_TOKEN" --- >>"$(dirname "$0")/calls"
      [ "$1" = image ] && exit ${imageExit}
      [ "$1" = run ] || exit 0
      while [ "$1" != -c ]; do shift; done
      exec sh "$@"`,
  });
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
  return () =>
    readFileSync(join(folder, "calls"), "utf8")
      .split("\n---\n")
      .slice(0, -1)
      .map((call) => call.split("\n"));
}

describe.each(["docker", "podman"] as const)("%s, against a stand-in", (kind) => {
  test("the command line confines the container and carries no secret", async () => {
    const calls = standIn(kind);
    vi.stubEnv("SLACK_BOT_TOKEN", "made-up-token");
    const shared = folderWith({ ".env": "", "data/db": "" }, "troupe,shared-");
    const hidden = [join(shared, ".env"), join(shared, "data")];
    const settings = { kind, image: "team/tools:1", memoryMb: 512, read: [shared] };
    const { run, workspace } = await sandboxed(settings, hidden);

    const result = await run('echo "$KEY"; exit 4', { env: { KEY: "made-up-key" } });
    expect(result).toEqual({ exitCode: 4, output: "made-up-key\n" });
    const call = calls().at(-1) ?? [];
    expect(call).toEqual(
      expect.arrayContaining([
        ...["run", "--rm", "--network=none", "--cap-drop=ALL", "--read-only", "--memory=512m"],
        ...["--security-opt=no-new-privileges", "--pids-limit=1024", "team/tools:1"],
      ]),
    );
    expect(call.filter((word) => word.startsWith("--mount"))).toEqual([
      `--mount=type=bind,"source=${shared}","target=${shared}",readonly`,
      `--mount=type=bind,source=/dev/null,"target=${shared}/.env",readonly`,
      expect.stringContaining(`--mount=type=tmpfs,"target=${shared}/data"`),
      `--mount=type=bind,source=${workspace},target=${workspace}`,
    ]);
    expect(call.join(" ")).not.toContain("made-up");
    expect((await run("exit 137")).limit).toBe("memory");
  });

  test("an abort removes the container by its name", async () => {
    const calls = standIn(kind);
    const { run } = await sandboxed({ kind });
    const { command, count } = sleeper();
    const stop = new AbortController();
    const running = run(command, { signal: stop.signal });
    await expect.poll(count).toBe(1);
    stop.abort(new Error("stopped"));
    await expect(running).rejects.toThrow("stopped");
    const [started, removed] = calls().slice(-2);
    expect(removed?.slice(0, 2)).toEqual(["rm", "--force"]);
    expect(started).toContain(`--name=${removed?.[2]}`);
  });

  test("a missing image is named with the command that fetches it", async () => {
    standIn(kind, 1);
    expect(await reasonFor(kind)).toContain(`\`${kind} pull python:3.12\``);
  });
});

describeSandboxed("an install in a container", () => {
  test.runIf(process.platform === "linux")(
    "reaches a registry through the mounted socket",
    async () => {
      // This stand-in gives the command what an engine would: the mounts, and no network.
      const folder = programs({
        docker: `#!/bin/bash
        [ "$1" = run ] || exit 0
        while [ "$1" != -c ]; do
          [[ $1 =~ ^--mount=type=bind,source=(.*),target=(.*)$ ]] && mounts+=(--bind "\${BASH_REMATCH[@]:1}")
          [ "$1" = --network=none ] && network=--unshare-net
          shift
        done
        exec bwrap --unshare-pid $network --ro-bind / / --dev /dev --tmpfs /run "\${mounts[@]}" sh "$@"`,
      });
      vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
      const registry = await serve({ "/package": "the package" });
      const { run } = await sandboxed({ kind: "docker", registries: [registry.url] });
      const script = download(`${registry.url}/package`);
      expect(await run(script, { network: "registries" })).toEqual({
        exitCode: 0,
        output: "the package\n",
      });
      expect((await run(script)).output).toContain("refused");
    },
  );
});
