/** QA may edit a repository's own test files, but never replaces one. */

import { posix } from "node:path";
import { listOf, ONLY_TOOLS, paragraphs } from "../library/helpers.ts";
import type { AskOptions, ToolResult } from "../library/index.ts";
import { type ActionContext, askForReview, changesOf, type Review } from "../library/index.ts";

const AGAIN = `Your changes to {paths} are undone, as write_file dropped lines that the repository had. \
Make them with edit_file, and submit again.`;

/** Asks for the review. `start` is the files before it. */
export async function reviewKeepingOwnTests(
  context: ActionContext,
  start: string | undefined,
  options: AskOptions,
): Promise<Review> {
  const first = await attempt(context, start, paragraphs(context.prompt, ONLY_TOOLS), options);
  if (!first.paths) return first.review;
  const { review, paths } = await attempt(context, start, AGAIN, {
    ...options,
    inputs: { paths: first.paths },
  });
  const warning =
    paths && `⚠️ My tests in ${paths} are not kept: they replaced the repository's own.`;
  return { ...review, text: paragraphs(review.text, warning) };
}

/** `paths` names the files that were put back. */
async function attempt(
  context: ActionContext,
  start: string | undefined,
  prompt: string,
  options: AskOptions,
): Promise<{ review: Review; paths: string }> {
  const edits: { tool: string; path: string }[] = [];
  const onTool = (tool: string, args: Record<string, unknown>, result: ToolResult): void => {
    options.onTool?.(tool, args, result);
    if (result.failed || (tool !== "write_file" && tool !== "edit_file")) return;
    edits.push({ tool, path: posix.normalize(String(args.path)) });
  };
  const review = await askForReview(context, prompt, { ...options, onTool, summary: true });
  const written = edits.flatMap(({ tool, path }) => (tool === "write_file" ? path : []));
  if (!context.repo || written.length === 0) return { review, paths: "" };
  const shortened = async (since?: string): Promise<string[]> =>
    (await changesOf(context, since)).shortened ?? [];
  const ofRepository = (await shortened()).filter((path) => written.includes(path));
  const replaced = (await shortened(start)).filter((path) => ofRepository.includes(path));
  for (const { path } of edits.toReversed()) {
    const isToUndo = replaced.includes(path) && (await shortened(start)).includes(path);
    if (isToUndo) await context.tool("undo_edit", { path });
  }
  return { review, paths: listOf(replaced.map((path) => `\`${path}\``)) };
}
