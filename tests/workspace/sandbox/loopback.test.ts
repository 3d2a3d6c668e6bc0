/** No Mac is needed: the sandbox library writes its Seatbelt profile on any system. */
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadSettings } from "../../../src/app/settings.ts";
import { CappedSandbox } from "../../../src/workspace/sandbox/capped-sandbox.ts";
import { hostBackend } from "../../../src/workspace/sandbox/host-backend.ts";
import { withLoopbackAdvice } from "../../../src/workspace/sandbox/loopback.ts";
import { thisMachine } from "../../../src/workspace/sandbox/machine.ts";
import { nativeBackend } from "../../../src/workspace/sandbox/native-backend.ts";
import { findRegistries } from "../../../src/workspace/sandbox/registries.ts";
import { runtimeConfig } from "../../../src/workspace/sandbox/runtime-config.ts";
import { folderWith, project } from "../../tools/commands/project.ts";

const ANY_LOCAL_PORT = '(allow network-outbound (remote ip "localhost:*"))';

async function onMac(sandbox = {}) {
  const cwd = folderWith({ "troupe.yaml": JSON.stringify({ sandbox }) });
  const settings = loadSettings({ cwd, env: {} }).settings.sandbox;
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  try {
    const backend = await nativeBackend({ ...settings, machine: thisMachine(), hidden: [] });
    const { argv } = await backend.launch(cwd, false);
    return { settings, backend, profile: argv.find((word) => word.includes("(deny default")) };
  } finally {
    platform.mockRestore();
  }
}

test("on macOS a command gets no port until `sandbox.loopback` opens them", async () => {
  expect((await onMac()).profile).not.toMatch(/\(allow network/);
  const opened = await onMac({ loopback: true });
  expect(opened.profile).toContain(ANY_LOCAL_PORT);
  expect(opened.backend.explain).toBeUndefined();
});

test("an install on macOS reaches the proxy's port and no other", () => {
  const { allowLocalBinding } = runtimeConfig(["registry.example"], false).network;
  const confined = { command: "true", needsNetworkRestriction: true, httpProxyPort: 4321 };
  const line = wrapCommandWithSandboxMacOS({ ...confined, allowLocalBinding });
  expect(line).toContain('(allow network-outbound (remote ip "localhost:4321"))');
  expect(line).not.toContain(ANY_LOCAL_PORT);
});

test("a command and a test that fail to listen on macOS name the setting", async () => {
  const { backend, settings } = await onMac();
  const machine = thisMachine();
  const standIn = { ...(await hostBackend(machine)), explain: backend.explain };
  const sandbox = new CappedSandbox(standIn, findRegistries(machine, []), settings);
  onTestFinished(() => sandbox.close());
  const refusal = "listen EPERM: operation not permitted 0.0.0.0:3000";
  const { call } = project(sandbox, {
    "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
    "a.test.js": `require("node:test")("serves", () => { throw new Error("${refusal}"); });`,
  });
  expect((await call("shell", { command: `echo ${refusal}` })).text).toContain("sandbox.loopback");
  expect((await call("run_tests")).text).toMatch(/1 failed.*sandbox.loopback/s);
});

test.each([
  [
    "self.socket.bind(self.server_address)\nPermissionError: [Errno 1] Operation not permitted",
    true,
  ],
  ["listen tcp 127.0.0.1:0: bind: operation not permitted", true],
  ["java.net.SocketException: Operation not permitted", true],
  ["cat: /Users/ann/notes: Operation not permitted", false],
  ["Error: listen EADDRINUSE: address already in use", false],
])("the advice follows %j: %s", (output, isAdvised) => {
  expect(withLoopbackAdvice(output).includes("sandbox.loopback")).toBe(isAdvised);
});
