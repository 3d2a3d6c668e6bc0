/** The service on its real adapters, with pacing off: at a post a second, 1,000 turns would measure only the wait. */
import { createChats } from "../../dist/app/platforms.js";
import { startTroupe } from "../../dist/app/wire.js";
import { createModel } from "../../dist/models/served/index.js";
import { answerParent, cpuMs } from "./child.ts";
import { openWiring } from "./wiring.ts";

export type Order = { folder: string; env: Record<string, string> } | { takeMarks: true };

/** The processor time and the clock at the end of each turn. */
export type Marks = { cpuMs: number; wallMs: number }[];

let marks: Marks = [];
let whenIdle = async (): Promise<void> => {};

async function start(folder: string, env: Record<string, string>): Promise<void> {
  const wiring = await openWiring(folder, env);
  const chats = await createChats(wiring.settings, [], wiring.logger);
  let unposted = 0;
  let onPosted = (): void => {};
  for (const chat of chats) {
    const send = chat.send.bind(chat);
    chat.limits = undefined;
    chat.send = async (address, part) => {
      const id = await send(address, part);
      if (part.persona && --unposted === 0) onPosted();
      return id;
    };
  }
  // Each turn bears the cost of one post, which a team that ran ahead of them would put off.
  const model = createModel("default", wiring.settings.models.default);
  const complete = model.complete.bind(model);
  model.complete = async (request, options) => {
    if (unposted > 0) {
      await new Promise<void>((resolve) => {
        onPosted = resolve;
      });
    }
    return complete(request, options);
  };
  const { service } = await startTroupe({
    ...wiring,
    chats,
    models: { default: model },
    onEvent(event) {
      if (event.type === "message" && !event.message.person) unposted += 1;
      if (event.type === "turn.ended") marks.push({ cpuMs: cpuMs(), wallMs: performance.now() });
    },
  });
  whenIdle = () => service.idle();
}

answerParent(async (order: Order): Promise<Marks> => {
  await ("folder" in order ? start(order.folder, order.env) : whenIdle());
  const taken = marks;
  marks = [];
  return taken;
});
