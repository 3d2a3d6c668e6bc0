/** What the built-in roles are offered. Each schema is sent with every request, and a shell does the rest. */
export const READING_TOOLS = ["read_file", "search_files", "shell"];
export const WRITING_TOOLS = [...READING_TOOLS, "write_file", "edit_file", "install_packages"];
