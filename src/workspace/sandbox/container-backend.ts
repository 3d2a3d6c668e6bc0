import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { promisify } from "node:util";
import type { Backend, Launch } from "./backend.ts";
import { findProgram, isWithin, type Machine, pathFolders, realPath } from "./machine.ts";
import type { RegistryProxy } from "./registry-proxy.ts";
import { quote } from "./shell-words.ts";
import { READ_STARTUP_SCRIPT } from "./startup-script.ts";
import { MAX_PROCESSES } from "./supervise.ts";
import { credentialsIn } from "./toolchains.ts";

interface ContainerOptions {
  engine: "docker" | "podman";
  image?: string;
  machine: Machine;
  proxy: RegistryProxy;
  read: string[];
  hidden: string[];
  memoryMb: number;
  diskMb: number;
}

const DEFAULT_IMAGE = "python:3.12";
const PROXY_SOCKET = "/run/troupe-proxy.sock";

/** What the engine's client needs to find its engine. None of it enters the container. */
const CLIENT_VARIABLES = /^(PATH|HOME|XDG_\w+|DBUS_\w+|DOCKER_\w+|CONTAINERS?_\w+)$/;

/** Carries a port on the container's loopback to the proxy's socket. It returns once it listens. */
const PYTHON_RELAY = `
import os, socket, sys, threading
def carry(source, sink):
    try:
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        pass
server = socket.create_server(("127.0.0.1", 3128))
if os.fork():
    sys.exit()
while True:
    client = server.accept()[0]
    proxy = socket.socket(socket.AF_UNIX)
    proxy.connect(sys.argv[1])
    for ends in ((client, proxy), (proxy, client)):
        threading.Thread(target=carry, args=ends).start()
`;

/** A fresh Docker or Podman container for each command. */
export async function containerBackend(options: ContainerOptions): Promise<Backend> {
  const { machine, proxy, image = DEFAULT_IMAGE } = options;
  const engine = findProgram(options.engine, pathFolders(machine));
  if (!engine) throw new Error(`${options.engine} is not installed`);
  const env = Object.fromEntries(
    Object.entries(machine.env).filter(([name]) => CLIENT_VARIABLES.test(name)),
  );
  await promisify(execFile)(engine, ["image", "inspect", image], { env }).catch(() => {
    throw new Error(
      `${options.engine} is not running or lacks the image. ` +
        `Start it and run \`${options.engine} pull ${image}\``,
    );
  });

  const launch = async (
    workspace: string,
    network: boolean,
    readOnly: string[] = [],
  ): Promise<Launch> => {
    const name = `troupe-${randomUUID()}`;
    const access = network ? await proxy.access() : undefined;
    if (access && !access.socket) {
      throw new Error(
        "Installs in a container need a Linux host. Put the packages in sandbox.image.",
      );
    }
    return {
      argv: [
        ...[engine, "run", "--rm", "--interactive", "--init", "--pull=never", `--name=${name}`],
        ...confinement(options),
        ...readableMounts(options),
        bind(workspace, workspace),
        ...readOnly.map((path) => `${bind(path, path)},readonly`),
        ...(access?.socket ? [bind(access.socket, PROXY_SOCKET)] : []),
        ...["--entrypoint=sh", image, "-c", READ_STARTUP_SCRIPT],
      ],
      env,
      prelude: access && relayScript(access.token ?? ""),
      removeContainer: `${quote(engine)} rm --force ${name}`,
    };
  };
  return { launch };
}

function confinement({ engine, memoryMb, diskMb }: ContainerOptions): string[] {
  const user = process.getuid?.() ?? 0;
  const rootlessPodman = engine === "podman" && user !== 0;
  return [
    "--network=none",
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    "--read-only",
    "--log-driver=none",
    `--tmpfs=/tmp:exec,size=${Math.floor(memoryMb / 4)}m`,
    `--memory=${memoryMb}m`,
    `--memory-swap=${memoryMb}m`,
    `--pids-limit=${MAX_PROCESSES}`,
    `--ulimit=fsize=${diskMb * 2 ** 20 + 1024}`,
    rootlessPodman ? "--userns=keep-id" : `--user=${user}:${process.getgid?.() ?? 0}`,
    // Podman would pass on our proxy settings, passwords included.
    ...(engine === "podman" ? ["--http-proxy=false"] : []),
  ];
}

function readableMounts(options: ContainerOptions): string[] {
  const hidden = options.hidden.map(realPath);
  const read = options.read
    .map(realPath)
    .filter((path) => existsSync(path) && !hidden.some((folder) => isWithin(path, folder)));
  const exposed = [...new Set([...hidden, ...credentialsIn(read)])].filter(
    (path) => existsSync(path) && read.some((folder) => isWithin(path, folder)),
  );
  const cover = (path: string): string =>
    statSync(path).isDirectory()
      ? `--mount=type=tmpfs,${field("target", path)}${options.engine === "podman" ? ",notmpcopyup" : ""}`
      : `${bind("/dev/null", path)},readonly`;
  return [...read.map((path) => `${bind(path, path)},readonly`), ...exposed.map(cover)];
}

function bind(source: string, target: string): string {
  return `--mount=type=bind,${field("source", source)},${field("target", target)}`;
}

/** A mount is a line of CSV. */
function field(name: string, path: string): string {
  return /[",\n]/.test(path) ? `"${name}=${path.replaceAll('"', '""')}"` : `${name}=${path}`;
}

function relayScript(token: string): string {
  const address = quote(`http://srt:${token}@127.0.0.1:3128`);
  return [
    "if command -v python3 >/dev/null; then",
    `python3 -c ${quote(PYTHON_RELAY)} ${PROXY_SOCKET}`,
    "elif command -v socat >/dev/null; then",
    `socat TCP-LISTEN:3128,bind=127.0.0.1,fork UNIX-CONNECT:${PROXY_SOCKET} & sleep 1`,
    "else echo 'Installs need python3 or socat in sandbox.image.'; exit 127; fi",
    ...["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].map(
      (name) => `export ${name}=${address}`,
    ),
  ].join("\n");
}
