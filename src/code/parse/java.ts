import type { Node } from "web-tree-sitter";
import { type Collector, named, type Rules } from "./collector.ts";
import type { SymbolKind } from "./facts.ts";

const HERITAGE = new Set(["superclass", "super_interfaces", "extends_interfaces"]);

function typeDeclaration(kind: SymbolKind): Rules["handlers"][string] {
  return (node, file) => {
    const bases = node.namedChildren
      .filter(({ type }) => HERITAGE.has(type))
      .flatMap((clause) => clause.namedChildren)
      .flatMap((child) => (child.type === "type_list" ? child.namedChildren : [child]))
      .map((base) => file.text(base));
    const name = node.childForFieldName("name");
    file.define(node, { name, kind, bases, body: node.childForFieldName("body") });
    if (node.type !== "record_declaration") return;
    for (const part of node.childForFieldName("parameters")?.namedChildren ?? []) {
      const component = { name: part.childForFieldName("name"), docstring: "" };
      file.define(part, { ...component, kind: "variable", within: file.scope });
    }
  };
}

function fields(node: Node, file: Collector): void {
  for (const declarator of node.childrenForFieldName("declarator")) {
    const name = declarator.childForFieldName("name");
    const body = declarator.childForFieldName("value") ? undefined : node.lastChild;
    file.define(node, { name, kind: "variable", body, within: file.scope });
  }
}

function dottedName(node: Node, file: Collector): string {
  return file.text(node.namedChildren.find(({ type }) => type.endsWith("identifier")));
}

/** By convention a package's names are in lower case, and a class's is not. */
function importDeclaration(node: Node, file: Collector): void {
  const parts = dottedName(node, file).split(".");
  if (node.namedChildren.some(({ type }) => type === "asterisk")) parts.push("*");
  const firstClass = parts.findIndex((part) => /^\p{Lu}/u.test(part));
  const names = parts.splice(firstClass);
  const last = names.at(-1);
  file.addImport(node, parts.join("."), names.join("."), last === "*" ? "" : last);
}

export const java: Rules = {
  identifiers: ["identifier", "type_identifier", "this", "super"],
  handlers: {
    package_declaration(node, file) {
      file.packageName = dottedName(node, file);
    },
    import_declaration: importDeclaration,
    class_declaration: typeDeclaration("class"),
    record_declaration: typeDeclaration("class"),
    interface_declaration: typeDeclaration("interface"),
    annotation_type_declaration: typeDeclaration("interface"),
    enum_declaration: typeDeclaration("enum"),
    method_declaration: named("method"),
    constructor_declaration: named("method"),
    field_declaration: fields,
    constant_declaration: fields,
    enum_constant: named("variable"),
  },
};
