import { afterEach, describe, expect, test, vi } from "vitest";
import type { RepoSettings } from "../../../src/config/settings.ts";
import type { SandboxCommand } from "../../../src/workspace/sandbox/port.ts";
import { git } from "../../servers/github/repository.ts";
import { startNpmRegistry, startPipIndex } from "../../servers/registries.ts";
import { hasSandbox, isFullSuite } from "../../support/needs.ts";
import { callTool, hostedShop, sh, signal, Thread } from "../harness.ts";

afterEach(() => vi.unstubAllEnvs());

function use({ env }: { env: Record<string, string> }) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
}

async function shopWith(files: Record<string, string>, overrides: Partial<RepoSettings> = {}) {
  const hosted = await hostedShop(files, overrides);
  hosted.settings.sandbox.kind = "auto";
  const notices: string[] = [];
  const thread = (id: string) => {
    const made = new Thread(hosted.settings, "shop", id);
    made.request.report = {
      during: (_activity, work) => work(),
      notice: async (text) => void notices.push(text),
    };
    return made;
  };
  return { ...hosted, notices, thread };
}

async function shell(thread: Thread, command: string) {
  const result = await callTool(thread.bench(), "shell", "shell", { command });
  thread.request.checkpoint = result.checkpoint;
  return result.text;
}

describe("with a stand-in for the sandbox", () => {
  /** A Go project whose install is `fake`, run directly. */
  async function faked(fake: string) {
    const files = { "go.mod": "require a v1", ".gitignore": "*.local\n" };
    const shop = await shopWith(files, { setupEnv: { TOKEN: "secret-for-setup" } });
    const installs: SandboxCommand[] = [];
    const run = async (command: SandboxCommand) => {
      if (!command.network) return { exitCode: 0, output: "" };
      installs.push(command);
      const output = sh(command.cwd ?? "", fake);
      if (output === "crash\n" && installs.length === 1) throw new Error("Killed");
      return { exitCode: output.startsWith("no") ? 1 : 0, output };
    };
    const thread = (id: string) =>
      Object.assign(shop.thread(id), { sandbox: { sandbox: { run } } });
    return { ...shop, installs, thread };
  }

  test("it waits for a command, sees none of the team's files, survives a crash and is shared", async () => {
    const { thread, installs, notices } = await faked(
      'seen=$(ls); mkdir -p node_modules; echo "$seen" >node_modules/seen; echo crash',
    );
    const first = thread("t1");
    await first.sh("echo mine >notes.local; echo new >new.go");
    expect(installs).toEqual([]);
    await expect(first.workspace().setUp(signal)).rejects.toThrow("Killed");
    await first.workspace().setUp(signal);
    expect(await first.sh("cat node_modules/seen notes.local new.go")).toMatchObject({
      value: "go.mod\nmine\nnew\n",
      changed: [],
    });
    expect(JSON.stringify(installs)).not.toContain("secret-for-setup");

    const second = thread("t2");
    await second.workspace().setUp(signal);
    expect((await second.sh("ls")).value).toBe("go.mod\nnode_modules\n");
    expect(installs).toHaveLength(2);
    expect(notices).toEqual([
      expect.stringContaining("  shop:\n    setup: go mod download\n    test: go test ./..."),
    ]);
  });

  test("it does not see the team's edit of a submodule, which outlives it", async () => {
    const { github, shop, thread } = await faked("mkdir node_modules; cp lib/a node_modules");
    const lib = github.seed("acme/lib", { a: "original" });
    lib.isPublic = true;
    const folder = shop.clone();
    git(folder, ["update-index", "--add", "--cacheinfo", `160000,${lib.tip()},lib`]);
    git(folder, ["config", "-f", ".gitmodules", "submodule.lib.path", "lib"]);
    git(folder, ["config", "-f", ".gitmodules", "submodule.lib.url", lib.url]);
    git(folder, ["add", ".gitmodules"]);
    git(folder, ["commit", "-m", "Add a submodule"]);
    git(folder, ["push"]);
    const first = thread("t1");
    await first.sh("printf ', edited' >lib/a");
    await first.workspace().setUp(signal);
    expect((await first.sh("cat node_modules/a lib/a")).value).toBe("original, edited");
  });

  test("a failure is told, not shared, and tried again only by the next run", async () => {
    const { thread, installs, notices } = await faked("echo no such module");
    const first = thread("t1");
    await first.workspace().setUp(signal);
    const reopened = first.workspace();
    await reopened.setUp(signal);
    expect(reopened.setup.noteFor("Alice")).toContain("no such module");
    expect(reopened.setup.noteFor("Alice")).toBe("");
    expect(notices).toEqual([
      expect.stringMatching(/setup failed.*no such module.*repos\.shop\.setup/s),
    ]);
    expect(installs).toHaveLength(1);
    first.request.run = 2;
    await first.workspace().setUp(signal);
    expect(installs).toHaveLength(2);
  });

  test.runIf(isFullSuite)(
    "a manifest that the team changed is installed for that tree alone",
    async () => {
      const { thread } = await faked("mkdir -p node_modules; cp go.mod node_modules");
      const [first, second] = [thread("t1"), thread("t2")];
      await first.sh("printf 'require b v2' >go.mod");
      for (const each of [first, second]) await each.workspace().setUp(signal);
      expect((await first.sh("cat node_modules/go.mod")).value).toBe("require b v2");
      expect((await second.sh("cat node_modules/go.mod")).value).toBe("require a v1");
    },
  );

  test("on the host nothing runs unasked", async () => {
    const { thread, installs, notices, settings } = await faked("true");
    settings.sandbox.kind = "host";
    await thread("t1").workspace().setUp(signal);
    expect(installs).toEqual([]);
    expect(notices).toEqual([expect.stringMatching(/sandbox\.kind: host.*go mod download/s)]);
  });
});

describe.runIf(hasSandbox)("in the sandbox", () => {
  test("the pytest that uv.lock pins is used, and not the machine's or the newest", async () => {
    const index = await startPipIndex({
      "pytest-7.0.0": 'raise SystemExit("the pinned pytest ran")',
      "pytest-99.0.0": 'raise SystemExit("the newest pytest ran")',
    });
    use(index);
    const { thread } = await shopWith({
      "pyproject.toml": '[dependency-groups]\ndev = ["pytest"]\n',
      "uv.lock": 'version = 1\n\n[[package]]\nname = "pytest"\nversion = "7.0.0"\n',
      "test_a.py": "",
    });
    const bench = thread("t1").bench();
    expect((await callTool(bench, "test", "run_tests", {})).text).toContain(
      "the pinned pytest ran",
    );
    expect((await bench.handOver(signal)).changed).toEqual([]);
  });

  test.runIf(isFullSuite)(
    "npm's scripts run with no network, and another machine installs again",
    async () => {
      const probe = 'echo "proxy:$HTTPS_PROXY" >>ran';
      use(await startNpmRegistry({ postinstall: probe }));
      const manifest = { dependencies: { "tiny-price": "1" }, scripts: { postinstall: probe } };
      const first = (await shopWith({ "package.json": JSON.stringify(manifest) })).thread("t1");
      const command = `cat ran node_modules/*/ran; node -p 'require("tiny-price")' | tee price`;
      expect(await shell(first, command)).toMatch(/^proxy:\nproxy:\n42\n/);
      await first.loseDisk();
      expect(await shell(first, command)).toMatch(/^proxy:\nproxy:\n42\n/);
      expect((await first.handOver()).changed).toEqual(["price"]);
    },
  );

  test.runIf(isFullSuite)(
    "a candidate's copy of an editable install loads the candidate's code",
    async () => {
      const index = await startPipIndex({ "pytest-7.0.0": "" });
      use(index);
      const { thread } = await shopWith({
        "pyproject.toml":
          '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]',
        "backend.py": BACKEND,
        "code/shop.py": "WHO = 'base'",
      });
      const bench = thread("t1").bench();
      const command = "python -c 'import shop; print(shop.WHO)'";
      expect((await callTool(bench, "shell", "shell", { command })).text).toMatch(/^base\n/);
      const requests = index.requests.length;
      const fork = bench.fork?.("candidate", undefined) as typeof bench;
      await callTool(fork, "files", "write_file", {
        path: "code/shop.py",
        content: "WHO = 'fork'",
      });
      expect((await callTool(fork, "shell", "shell", { command })).text).toMatch(/^fork\n/);
      expect(index.requests).toHaveLength(requests);
    },
  );

  test.runIf(isFullSuite)(
    "a copy of the project that an install made gives way to the workspace's code",
    async () => {
      const site = '"$(python3 -m site --user-site)"';
      const setup = `mkdir -p ${site} && cp -r src/shop ${site}`;
      const { thread } = await shopWith({ "src/shop/__init__.py": "print('copy')" }, { setup });
      const command = `echo "print('own')" >src/shop/__init__.py; python3 -c 'import shop'`;
      expect(await shell(thread("t1"), command)).toMatch(/^own\n/);
    },
  );
});

const BACKEND = `import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "shop-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("code"))
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n")
        wheel.writestr("shop-1.dist-info/RECORD", "")
    return name
`;
