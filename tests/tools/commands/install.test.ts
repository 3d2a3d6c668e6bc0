import { readdirSync, readFileSync } from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import { isPackageName, PACKAGE_MANAGERS } from "../../../src/workspace/setup/add-packages.ts";
import { startNpmRegistry, startPipIndex } from "../../servers/registries.ts";
import { describeSandboxed } from "../../support/sandbox.ts";
import { sandboxed } from "../../workspace/sandbox/helpers.ts";
import { project } from "./project.ts";

afterEach(() => vi.unstubAllEnvs());

/** A loopback index with one package, as the machine's only index for pip. */
async function pipIndex(name: string, source: string) {
  const index = await startPipIndex({ [`${name}-99`]: source });
  for (const [key, value] of Object.entries(index.env)) vi.stubEnv(key, value);
  return index;
}

describeSandboxed("install_packages", () => {
  test("pip installs from the manifest into the scratch folder, which the shell cannot", async () => {
    const index = await pipIndex("tinyprice", "PRICE = 42");
    const { sandbox } = await sandboxed();
    const { call, root } = project(sandbox, { "requirements.txt": "tinyprice>=1\n" });

    const offline = await call("shell", {
      command: `pip install -i ${index.url}/simple tinyprice`,
    });
    expect(offline.text).toContain("Get dependencies with install_packages");
    expect(index.requests).toEqual([]);

    const installed = await call("install_packages", { manager: "pip" });
    expect(installed.text).toContain("Successfully installed tinyprice-99");
    expect(installed.text).not.toContain("Collecting");
    expect(installed.checkpoint).toBe("checkpoint-2");
    const used = await call("shell", {
      command: "python -c 'import tinyprice; print(tinyprice.PRICE)'",
    });
    expect(used.text).toMatch(/^42\n/);
    expect(readdirSync(root).sort()).toEqual([".troupe-scratch", "requirements.txt"]);

    const unknown = await call("install_packages", { manager: "pip", packages: ["absent"] });
    expect(unknown).toMatchObject({
      failed: true,
      text: expect.stringContaining("Check the names"),
    });
  });

  test("npm installs a named package, whose script runs with no network", async () => {
    const registry = await startNpmRegistry({
      postinstall: 'echo "proxy:$HTTPS_PROXY" >>ran; exit 3',
    });
    vi.stubEnv("NPM_CONFIG_REGISTRY", registry.url);
    const { call, root } = project((await sandboxed()).sandbox);
    const installed = await call("install_packages", { manager: "npm", packages: ["tiny-price"] });
    expect(installed.text).toContain(
      "Installed.\nInstall scripts have no network, and one failed.",
    );
    expect(readFileSync(`${root}/node_modules/tiny-price/ran`, "utf8")).toBe("proxy:\n");
    expect((await call("shell", { command: `node -p 'require("tiny-price")'` })).text).toMatch(
      /^42\n/,
    );
  });

  test("run_tests installs pytest on a machine without it", async () => {
    const index = await pipIndex("pytest", 'raise SystemExit("the installed pytest ran")');
    // A Python that has pip and the workspace's packages, but none of the machine's others.
    const sitecustomize = `import os, pip, site, sys
sys.path[:] = [p for p in sys.path if p not in site.getsitepackages()]`;
    const files = { "test_a.py": "", ".python/sitecustomize.py": sitecustomize };
    const { sandbox } = await sandboxed();
    const { call } = project(sandbox, files, { env: { PYTHONPATH: ".python" } });
    expect((await call("run_tests")).text).toContain("the installed pytest ran");
    expect(index.requests).toContain("/simple/pytest/");
  });

  test("a bad name or a missing manifest runs nothing", async () => {
    const run = vi.fn();
    const { call } = project({ run });
    const bad = await call("install_packages", { manager: "pip", packages: ["six", "-e ."] });
    expect(bad).toMatchObject({ failed: true, text: expect.stringContaining('"-e ." is not') });
    expect((await call("install_packages", { manager: "go" })).text).toContain("has no go.mod");
    expect((await call("install_packages", { manager: "apt" })).text).toContain('"maven"');
    expect(run).not.toHaveBeenCalled();
  });
});

describe.each([
  ["pip", ["requests", "Flask>=3,<4", "uvicorn[standard]==0.30.*", "numpy >= 1.2"]],
  ["npm", ["vitest", "@types/node@20", "left-pad@^1.3.0", "react@latest"]],
  ["go", ["example.test/shop/cart", "example.test/x@v1.2.3"]],
  ["cargo", ["serde_json", "rand@0.8"]],
  ["maven", ["org.shop:cart-core:1.0"]],
] as const)("package names for %s", (name, good) => {
  const manager = PACKAGE_MANAGERS[name];

  test("names and versions are accepted", () => {
    expect(good.filter((entry) => !isPackageName(manager, entry))).toEqual([]);
  });

  test("options, paths, addresses and shell syntax are not", () => {
    const bad = ["", "--global", "-r", ".", "../x", "/x", "a b", "a;b", "$(a)", "a\nb", "x.tar.gz"];
    const addresses = [
      "https://a.test/x",
      "git+ssh://a.test/x",
      "x@file:../y",
      "x @ https://a.test",
      "me/x",
    ];
    expect([...bad, ...addresses].filter((entry) => isPackageName(manager, entry))).toEqual([]);
  });
});
