import type { ModelRequest } from "../../team/model.ts";
import { clip, paragraphs } from "../../team/text/text.ts";
import type { Thread } from "./read-thread.ts";

const POST_TOKENS = 600;
/** A line of Troupe's own, which must not look the same when a model copies it. */
const STATUS = /^\S{1,2} \*\*([^*\n]+)\*\*/gm;

/** The opening of a prompt states the job. The rest is too much for a small model. */
export function jobOf({ prompt }: Thread): string {
  return prompt.split("\n\n")[0] ?? "";
}

/**
 * A small model reads slowly, copies headings, and follows what it read last. So it gets who it is,
 * what people said, each role's last post, and then `job`.
 */
export function shortRequest(request: ModelRequest, { posts }: Thread, job: string): ModelRequest {
  const shown = posts.filter((post) =>
    post.role
      ? post === posts.findLast(({ role }) => role === post.role)
      : !job.includes(post.text),
  );
  const texts = shown.map(({ role, text }) =>
    role ? clip(text, POST_TOKENS).replace(STATUS, "$1") : text,
  );
  return {
    ...request,
    system: request.system.split("\n")[0] ?? "",
    messages: [{ role: "user", text: paragraphs(...texts, job) }],
    tools: undefined,
  };
}
