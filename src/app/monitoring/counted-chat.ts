import { ChatError, type ChatPort } from "../../ports/chat.ts";
import { overriding } from "../../team/util/overriding.ts";
import type { Metrics } from "./metrics.ts";

/** The same platform, with each write counted and timed. */
export function countedChat(chat: ChatPort, metrics: Metrics): ChatPort {
  function counted<Args extends unknown[], Result>(
    write: string,
    attempt: (...args: Args) => Promise<Result>,
  ): (...args: Args) => Promise<Result> {
    return async (...args) => {
      const start = performance.now();
      let outcome = "ok";
      try {
        return await attempt(...args);
      } catch (error) {
        outcome = error instanceof ChatError ? error.fault : "error";
        throw error;
      } finally {
        metrics.countWrite(chat.platform, write, outcome, performance.now() - start);
      }
    };
  }
  const { live, remove } = chat;
  return overriding(chat, {
    send: counted("send", chat.send.bind(chat)),
    edit: counted("edit", chat.edit.bind(chat)),
    ...(remove && { remove: counted("remove", remove.bind(chat)) }),
    ...(live && {
      live: overriding(live, {
        begin: counted("beginLive", live.begin.bind(live)),
        extend: counted("extendLive", live.extend.bind(live)),
        complete: counted("completeLive", live.complete.bind(live)),
      }),
    }),
  });
}
