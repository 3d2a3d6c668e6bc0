import { createHash } from "node:crypto";

const MAX_LENGTH = 64;
const HASH_LENGTH = 8;
/** Troupe's own tools, which a server named `web` or `read` could otherwise shadow. */
const BUILT_IN = new Set([
  "ask_person",
  "attach_file",
  "check_page",
  "debug_run",
  "delete_file",
  "describe_change",
  "edit_file",
  "fetch_page",
  "find_page",
  "find_symbol",
  "find_tests",
  "install_packages",
  "list_files",
  "move_file",
  "read_attachment",
  "read_file",
  "read_github",
  "read_history",
  "read_thread",
  "run_tests",
  "search_by_meaning",
  "search_files",
  "show_changes",
  "undo_edit",
  "web_search",
  "write_file",
]);

/**
 * `SERVER_TOOL`, with a hash added where model APIs would refuse that or it could mean another
 * tool. A name does not depend on the server's other tools, so it means the same after a restart.
 */
export function toolName(server: string, tool: string, servers: readonly string[]): string {
  const plain = `${server}_${tool}`;
  const valid = plain.replace(/[^\w-]/g, "_").replace(/^(?=[\d-])/, "_");
  const isTaken =
    BUILT_IN.has(plain) ||
    servers.some((other) => other.length > server.length && plain.startsWith(`${other}_`));
  if (valid === plain && plain.length <= MAX_LENGTH && !isTaken) return plain;
  const hash = createHash("sha256")
    .update(JSON.stringify([server, tool]))
    .digest("hex");
  return `${valid.slice(0, MAX_LENGTH - HASH_LENGTH - 1)}_${hash.slice(0, HASH_LENGTH)}`;
}
