import { requireRoom } from "../budget/window.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { toolsOf } from "../tool-calls/tool-calls.ts";

/** The built-in tools fit such a window with ease, so no tool server is started early on its account. */
const ROOMY_WINDOW = 32_768;

/**
 * Throws before a run spends anything when a role's tools would not fit its model. An action that
 * is code may keep its tools to itself, so its requests are checked only as they are made.
 */
export async function requireRoomForTeam(runtime: Runtime): Promise<void> {
  for (const role of runtime.team.roles.filter(({ human }) => !human)) {
    for (const action of role.actions.filter(({ run, tools }) => !run && tools?.length)) {
      const model = runtime.model(role.model);
      const isKnown = (await model.checkWindow?.(runtime.signal)) ?? true;
      if (!isKnown || model.contextWindow > ROOMY_WINDOW) break;
      const tools = (await toolsOf(runtime, role.name, action)).tools
        .filter(({ internal }) => !internal)
        .map(({ name, description, parameters }) => ({ name, description, parameters }));
      requireRoom(model, { caller: role.name, system: "", tools });
    }
  }
}
