/** The one place where a code block becomes a file. */

import type { CallOptions, ModelReply, ModelRequest } from "../../team/model.ts";
import { type CodeBlock, fenced, findCodeBlocks } from "../../team/text/code-blocks.ts";
import { paragraphs } from "../../team/text/text.ts";
import { isSubmit } from "../../team/turn/submit.ts";
import type { Complete } from "../text-protocol.ts";
import { newCallId } from "../turns.ts";
import { boundTo, importLine } from "./python-tests.ts";
import { type Post, readThread, type Thread } from "./read-thread.ts";
import { jobOf, shortRequest } from "./short-request.ts";

/** The model never names the file, so it cannot replace one that it has only quoted. */
const MODULE = "solution";
const EXTENSIONS: Record<string, string> = {
  "": "py",
  python: "py",
  javascript: "js",
  typescript: "ts",
};
const ASKS_FOR_TESTS = /^(?:\S+ ){1,3}tests\b/;
const NO_USAGE = { inputTokens: 0, outputTokens: 0 };

const NOT_SAVED =
  "The code was cut off at the model's output limit, so it was not saved. Can you ask for a smaller part?";

/** Asks for one code block and saves it with `write_file`. The next call ends the turn. */
export async function writeFile(
  complete: Complete,
  request: ModelRequest,
  options: CallOptions,
): Promise<ModelReply> {
  const thread = readThread(request);
  const written = thread.turn.find(({ role }) => role === "assistant");
  const result = thread.turn.find(({ role }) => role === "tool")?.text;
  if (written && result !== undefined) {
    const text = paragraphs(written.text, !result.startsWith("Wrote") && `Not saved: ${result}`);
    return { ...ending(request, { text }), usage: NO_USAGE };
  }
  const last = thread.posts.at(-1);
  if (last && !last.role && last.heading.endsWith("a person") && last.text.endsWith("?")) {
    return complete(shortRequest(request, thread, last.text), options);
  }

  const job = jobOf(thread);
  const colleague = thread.posts.findLast(
    (post) => post.role && post.role !== request.caller && codeIn(post),
  );
  const tested = ASKS_FOR_TESTS.test(job) ? codeIn(colleague) : undefined;
  const asked = shortRequest(request, thread, paragraphs(job, formatFor(tested)));
  const { text, cutOff, usage } = await untilFirstBlock(complete, asked, options);
  if (cutOff) return { ...ending(request, { text: NOT_SAVED }), usage };
  const block = blockIn(text);
  if (!block) return { ...ending(request, { text }), usage };

  const { path, code } = fileFor(block, tested);
  // A reply that only copies the code must not replace the tests.
  if (tested && !/test/i.test(block.code)) {
    return { ...ending(request, { text: "I wrote no new tests." }), usage };
  }
  // The model left its code unchanged, so the fault may lie in the tests.
  if (colleague && !tested && code === ownCode(thread, request.caller)) {
    const said = paragraphs("I see nothing to change here.", fenced(code, block.language));
    return { ...ending(request, { text: said, next: colleague.role }), usage };
  }
  const call = { name: "write_file", arguments: JSON.stringify({ path, content: `${code}\n` }) };
  const shown = `${fenced(code, block.language)}\nThat is \`${path}\`.`;
  return { text: shown, toolCalls: [{ id: newCallId(), ...call }], cutOff: false, usage };
}

function ending({ tools = [] }: ModelRequest, result: { text: string; next?: string }): ModelReply {
  const submit = tools.find(isSubmit);
  if (!submit) return { text: result.text, toolCalls: [], cutOff: false };
  const call = { id: newCallId(), name: submit.name, arguments: JSON.stringify(result) };
  return { text: "", toolCalls: [call], cutOff: false };
}

function codeIn(post: Post | undefined): CodeBlock | undefined {
  return post && findCodeBlocks(post.text)[0];
}

function ownCode({ posts }: Thread, caller: string): string | undefined {
  return codeIn(posts.findLast((post) => post.role === caller && codeIn(post)))?.code;
}

function extensionOf({ language }: CodeBlock): string {
  return Object.hasOwn(EXTENSIONS, language)
    ? `${EXTENSIONS[language]}`
    : language.replace(/\W/g, "");
}

function formatFor(tested: CodeBlock | undefined): string {
  if (!tested)
    return "Reply with only the code, in one code block. Use Python unless another language is asked for.";
  if (extensionOf(tested) !== "py") {
    return `The code is in ${MODULE}.${extensionOf(tested)}. Reply with only the tests, in one code block.`;
  }
  return (
    "Reply with only pytest functions, in one code block. Give each one assert, on ordinary valid input. " +
    `Start with \`${importLine(MODULE, tested.code)}\`.`
  );
}

function fileFor(block: CodeBlock, tested: CodeBlock | undefined): { path: string; code: string } {
  const code = block.code.trimEnd();
  const extension = extensionOf(tested ?? block);
  if (!tested) return { path: `${MODULE}.${extension}`, code };
  if (extension !== "py") return { path: `${MODULE}.test.${extension}`, code };
  return { path: `test_${MODULE}.py`, code: boundTo(MODULE, tested.code, code) };
}

/** A small model sometimes answers with bare Python. */
export function codeBlocksIn(reply: string): CodeBlock[] {
  const isBare = /^(def \w+\(|class \w+[:(]|import \w+\n|from [\w.]+ import )/.test(reply);
  return findCodeBlocks(isBare ? `\`\`\`python\n${reply}` : reply);
}

function blockIn(reply: string): CodeBlock | undefined {
  return codeBlocksIn(reply).find(({ code }) => code.trim());
}

/** What follows the code is minutes of explanation, so the reply is stopped there. */
async function untilFirstBlock(
  complete: Complete,
  request: ModelRequest,
  options: CallOptions,
): Promise<ModelReply> {
  const enough = new AbortController();
  let written = "";
  const onText = (text: string): void => {
    written = text;
    options.onText?.(text);
    if (blockIn(text)?.closed) enough.abort();
  };
  const signal = AbortSignal.any([options.signal, enough.signal]);
  try {
    return await complete(request, { ...options, signal, onText });
  } catch (error) {
    if (options.signal.aborted || !enough.signal.aborted) throw error;
    return { text: written, toolCalls: [], cutOff: false };
  }
}
