/** The newest request may be only "yes please", or one change to earlier work. */
export const REQUEST = "The newest request, to be read with the rest of the thread: {instruction}";

/** It follows the prompt, since a replaced one may ask for code in a block. */
export const ONLY_TOOLS = "Files change only through your tools: code in a reply is not saved.";

/** The action's prompt, followed by those of the facts that it does not place itself. */
export function promptWith(prompt: string, facts: Record<string, string>): string {
  const missing = Object.keys(facts).filter((name) => facts[name] && !prompt.includes(`{${name}}`));
  return [prompt, ...missing.map((name) => `{${name}}`)].join("\n\n");
}

/** What the built-in roles are offered. Each schema is sent with every request, and a shell does the rest. */
export const READING_TOOLS = ["read_file", "search_files", "shell", "attach_file"];
export const WRITING_TOOLS = [...READING_TOOLS, "write_file", "edit_file", "install_packages"];
