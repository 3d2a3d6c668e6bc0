import { attachedImages, imagesIn, withoutImages } from "../images.ts";
import type { Message } from "../message.ts";
import type { Model, ModelMessage, ModelRequest } from "../model.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { fileName } from "../text/file-name.ts";
import { listOf } from "../text/text.ts";

const REFUSED_IMAGE = "[An image is left out here, because your provider refused it.]";
const FROM_A_TOOL = "an image from a tool";

type Cause = "refused" | "no-vision";

/** A notice's `once` lists the images that it is about, so the log remembers them for later runs. */
function markOf(cause: Cause, model: Model): string {
  return `${cause}\n${model.name}\n`;
}

function alreadyTold({ env }: Runtime, cause: Cause, model: Model): Set<string> {
  const mark = markOf(cause, model);
  const notices = env.state.runs.flatMap(({ noticesGiven }) => [...noticesGiven]);
  return new Set(
    notices.flatMap((once) => (once.startsWith(mark) ? once.slice(mark.length).split("\n") : [])),
  );
}

async function tell(runtime: Runtime, cause: Cause, model: Model, all: string[]): Promise<void> {
  const { env, signal } = runtime;
  const untold = (): string[] => {
    const told = alreadyTold(runtime, cause, model);
    return [...new Set(all)].filter((key) => !told.has(key));
  };
  if (all.length === 0 || untold().length === 0) return;
  await env.append(() => {
    const keys = untold();
    if (signal.aborted || keys.length === 0) return [];
    const attached = env.state.messages.flatMap(({ id, files = [] }) =>
      files.flatMap(({ name, key, scaled }) =>
        keys.includes(scaled?.key ?? key) ? { id, name } : [],
      ),
    );
    const names = attached.map(({ name }) => fileName(name));
    const images = listOf(attached.length < keys.length ? [...names, FROM_A_TOOL] : names);
    const text =
      cause === "refused"
        ? `The provider of ${fileName(model.name)} refused a request with ${images}, so the model goes on without seeing that.`
        : `The model ${fileName(model.name)} has no vision, so it goes on without seeing ${images}.`;
    const quotes = [...new Set(attached.map(({ id }) => id))];
    return [{ type: "notice", text, once: markOf(cause, model) + keys.join("\n"), quotes }];
  });
}

function keysIn(turns: ModelMessage[]): string[] {
  return turns.flatMap(imagesIn).map(({ key = "" }) => key);
}

/** Names each attached image once. Of tools' images, which may be many, it speaks once in a thread. */
export async function tellIfNoVision(
  runtime: Runtime,
  model: Model,
  messages: Message[],
  work: ModelMessage[],
): Promise<void> {
  if (model.vision) return;
  const attached = messages.flatMap(attachedImages).map(({ key = "" }) => key);
  await tell(runtime, "no-vision", model, keysIn(work)[0] ? [...attached, "tools"] : attached);
}

/** A provider does not say which image it refused. Those that the model has yet to answer are blamed first. */
export async function tellRefused(
  runtime: Runtime,
  model: Model,
  { messages }: ModelRequest,
): Promise<void> {
  const newest = keysIn(
    messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1),
  );
  const cause = model.vision ? "refused" : "no-vision";
  await tell(runtime, cause, model, newest.length > 0 ? newest : keysIn(messages));
}

/** Or one bad image would cost the model every later one. */
export function withoutRefusedImages(
  runtime: Runtime,
  model: Model,
  request: ModelRequest,
): ModelRequest {
  const keys = keysIn(request.messages);
  if (keys.length === 0) return request;
  const refused = alreadyTold(runtime, "refused", model);
  if (!keys.some((key) => refused.has(key))) return request;
  const messages = request.messages.map((turn) => {
    const images = imagesIn(turn).filter(({ key = "" }) => !refused.has(key));
    if (images.length === imagesIn(turn).length) return turn;
    return { ...withoutImages(turn, REFUSED_IMAGE), ...(images.length > 0 && { images }) };
  });
  return { ...request, messages };
}
