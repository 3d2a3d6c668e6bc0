/** What servers say about themselves. */
import type { Body, RawReply, ServerOptions } from "./types.ts";

const OLLAMA_SMALLEST_WINDOW = 4096;

/** Ollama lists a model, with its window, only once it is loaded. */
function ollama(path: string, body: Body, options: ServerOptions, loaded: Set<string>): Body {
  const { window = OLLAMA_SMALLEST_WINDOW } = options;
  if (path === "/api/ps") {
    return { models: [...loaded].map((name) => ({ name, model: name, context_length: window })) };
  }
  if (path === "/api/show") return { model_info: { "qwen3.context_length": 262_144 } };
  if (path !== "/api/generate") return undefined;
  loaded.add(body.model.includes(":") ? body.model : `${body.model}:latest`);
  return { model: body.model, response: "", done: true, done_reason: "load" };
}

export function aboutServer(
  path: string,
  body: Body,
  options: ServerOptions,
  loaded: Set<string>,
): RawReply {
  const { dialect, models, lacks } = options;
  let answer: Body;
  if (path.endsWith("/models") && models) {
    const prefix = dialect === "gemini" ? "models/" : "";
    answer = { data: models.map((id) => ({ id: prefix + id })) };
  } else if (dialect === "llamacpp" && path === "/props") {
    answer = {
      chat_template_caps: { supports_tools: !lacks?.includes("tools") },
      default_generation_settings: { n_ctx: 8192 },
    };
  } else if (dialect === "ollama" && !lacks?.includes("ownApi")) {
    if (body && models && !models.includes(body.model)) {
      return { status: 404, body: { error: `model '${body.model}' not found` } };
    }
    answer = ollama(path, body, options, loaded);
  }
  return answer ? { status: 200, body: answer } : { status: 404, body: "404 page not found" };
}
