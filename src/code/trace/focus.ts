import type { Call } from "./trace.ts";

/** An empty part matches everything. */
export interface Focus {
  given: string;
  /** The end of a path. */
  file: string;
  /** A function's own name, and what was written before it: its class or module. */
  name: string;
  owner: string;
}

const FILE_FIRST = /^(.*\.(?:py|[cm]?[jt]sx?))(?::+(.*))?$/;

/** Reads `total`, `Cart.total`, `src/cart.py` and `src/cart.py::Cart::total`. */
export function parseFocus(given: string, root: string): Focus {
  const [, path = "", symbol = ""] = FILE_FIRST.exec(given) ?? ["", "", given];
  const parts = symbol
    .replace(/\(.*$/, "")
    .split(/[.:#]+/)
    .filter((part) => /^\D/.test(part));
  const file = path.replace(`${root}/`, "").replace(/^(\.\.?\/)+/, "");
  return { given, file, name: parts.at(-1) ?? "", owner: parts.at(-2) ?? "" };
}

export function isInFocus(call: Call, { file, name, owner }: Focus): boolean {
  if (file && !`/${call.file}`.endsWith(`/${file}`)) return false;
  if (!name) return file !== "";
  const parts = call.name.split(".");
  if (parts.at(-1) !== name) return !owner && parts.at(-2) === name;
  // Not every runtime tells a method's class.
  return !owner || parts.length === 1 || parts.at(-2) === owner;
}
