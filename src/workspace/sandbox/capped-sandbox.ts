import { realpath } from "node:fs/promises";
import { isAbsolute, join, relative, resolve } from "node:path";
import type { Backend } from "./backend.ts";
import { DiskUse } from "./disk-use.ts";
import { isWithin } from "./machine.ts";
import type { CommandResult, Sandbox, SandboxCommand } from "./port.ts";
import type { Registries } from "./registries.ts";
import { startupScript } from "./startup-script.ts";
import { supervise } from "./supervise.ts";

interface Limits {
  timeoutMs: number;
  memoryMb: number;
  diskMb: number;
}

/** The sandbox port on any backend. */
export class CappedSandbox implements Sandbox {
  readonly #backend: Backend;
  readonly #registries: Registries;
  readonly #limits: Limits;
  readonly #running = new Map<AbortController, Promise<unknown>>();
  readonly #diskUses = new Set<DiskUse>();
  #closed = false;

  constructor(backend: Backend, registries: Registries, limits: Limits) {
    this.#backend = backend;
    this.#registries = registries;
    this.#limits = limits;
  }

  async run(command: SandboxCommand): Promise<CommandResult> {
    if (this.#closed) throw new Error("The sandbox is closed.");
    command.signal.throwIfAborted();
    const stop = new AbortController();
    const abort = (): void => stop.abort(command.signal.reason);
    command.signal.addEventListener("abort", abort);
    const result = this.#run({ ...command, signal: stop.signal });
    this.#running.set(stop, result);
    try {
      return await result;
    } finally {
      this.#running.delete(stop);
      command.signal.removeEventListener("abort", abort);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const stop of this.#running.keys()) stop.abort(new Error("The sandbox was closed."));
    await Promise.allSettled(this.#running.values());
  }

  async #run(command: SandboxCommand): Promise<CommandResult> {
    const { script, signal } = command;
    if (script.includes("\0")) throw new Error("A command cannot hold a NUL character.");
    const workspace = await realpath(command.workspace);
    const network = command.network === "registries";
    const { toolchains } = this.#backend;
    const startup = startupScript({
      script,
      workspace,
      cwd: workingFolder(command, workspace),
      env: { ...toolchains?.env, ...command.env },
      path: toolchains?.path,
      registries: network ? this.#registries : undefined,
    });
    const caps = {
      timeoutMs: command.timeoutMs ?? this.#limits.timeoutMs,
      memoryKb: this.#limits.memoryMb * 1024,
    };
    const disk = await DiskUse.begin(workspace, this.#limits.diskMb * 1024, this.#diskUses);
    try {
      const launch = await this.#backend.launch(workspace, network, command.read);
      const ran = await supervise({ launch, script: startup, disk, caps, signal });
      return await disk.settle({
        ...ran,
        output: this.#backend.explain?.(ran.output) ?? ran.output,
      });
    } finally {
      disk.leave();
    }
  }
}

function workingFolder({ workspace, cwd = "." }: SandboxCommand, realWorkspace: string): string {
  const base = isAbsolute(cwd) && isWithin(cwd, realWorkspace) ? realWorkspace : workspace;
  const folder = resolve(base, cwd);
  if (!isWithin(folder, base)) throw new Error(`The folder ${cwd} is outside the workspace.`);
  return join(realWorkspace, relative(base, folder));
}
