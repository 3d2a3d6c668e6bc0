import type { Node } from "web-tree-sitter";
import type { Collector, Rules } from "./collector.ts";

const STRING_START = /[rRuU]?("""|'''|"|')/y;

function docstringOf(block: Node | null, file: Collector): string {
  let first = block?.firstNamedChild;
  while (first && file.source[first.startIndex] === "#") first = first.nextNamedSibling;
  if (!first) return "";
  STRING_START.lastIndex = first.startIndex;
  const [opening, quotes] = STRING_START.exec(file.source) ?? [];
  const text = opening ? file.text(first) : "";
  return opening && quotes && text.endsWith(quotes)
    ? text.slice(opening.length, -quotes.length)
    : "";
}

function define(node: Node, file: Collector, kind: "class" | "function", bases?: string[]): void {
  const body = node.childForFieldName("body");
  // A comment between the colon and the body is no part of the signature.
  const hasComment = file.source.slice(node.startIndex, body?.startIndex).includes("#");
  let end = hasComment ? body?.previousSibling : body;
  while (hasComment && end?.isExtra) end = end.previousSibling;
  const name = node.childForFieldName("name");
  file.define(node, { name, kind, body: end, bases, docstring: docstringOf(body, file) });
}

function assignment(node: Node, file: Collector): void {
  const isAttribute = file.source.startsWith("self.", node.startIndex);
  if (file.isLocal && !isAttribute) return;
  const left = node.childForFieldName("left");
  if (!left) return;
  const variable = { kind: "variable", docstring: "" } as const;
  if (isAttribute) {
    const within = file.enclosingType;
    if (!within || !/^self\.[^.[,]+$/.test(file.text(left))) return;
    file.define(node, { ...variable, name: left.childForFieldName("attribute"), within });
    return;
  }
  const isList = left.type === "pattern_list" || left.type === "tuple_pattern";
  for (const name of isList ? left.namedChildren : [left]) {
    if (name.type === "identifier") file.define(node, { ...variable, name, within: file.scope });
  }
}

function importedNames(node: Node, file: Collector): [name: string, local: string][] {
  return node.childrenForFieldName("name").map((item) => {
    const [name = "", alias = name] = file.text(item).split(/(?<![\s\\])[\s\\]+as[\s\\]+/);
    return [name, alias];
  });
}

export const python: Rules = {
  identifiers: ["identifier"],
  docstring: docstringOf,
  handlers: {
    assignment,
    decorated_definition(node, file) {
      file.decoratedFrom = node.startPosition.row;
    },
    function_definition: (node, file) => define(node, file, "function"),
    class_definition(node, file) {
      const listed = node.childForFieldName("superclasses")?.namedChildren ?? [];
      const bases = listed.filter(({ type }) => type !== "keyword_argument");
      const names = bases.map((base) => file.text(base));
      define(node, file, "class", names);
    },
    import_statement(node, file) {
      for (const [module, local] of importedNames(node, file)) {
        file.addImport(node, module, "", local);
      }
    },
    import_from_statement(node, file) {
      const module = file.text(node.childForFieldName("module_name"));
      const names = importedNames(node, file);
      if (names.length === 0) file.addImport(node, module, "*");
      for (const [name, local] of names) file.addImport(node, module, name, local);
    },
  },
};
