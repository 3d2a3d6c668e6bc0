import type { Node } from "web-tree-sitter";
import { type Collector, named, type Rules, typeName } from "./collector.ts";
import { commentAbove } from "./comments.ts";
import { isType } from "./facts.ts";

function variables(node: Node, file: Collector): void {
  if (file.isLocal) return;
  for (const name of node.childrenForFieldName("name")) {
    if (name.isNamed) file.define(node, { name, kind: "variable", within: file.scope });
  }
}

/** Embedding is the nearest that Go has to inheritance. */
function embedded(type: Node, file: Collector): string[] {
  if (type.type === "interface_type") {
    const elements = type.namedChildren.filter((child) => child.type === "type_elem");
    return elements.map((element) => file.text(element));
  }
  return (type.firstNamedChild?.namedChildren ?? [])
    .filter((field) => field.type === "field_declaration" && !field.childForFieldName("name"))
    .map((field) => file.text(field.childForFieldName("type")));
}

function typeSpec(node: Node, file: Collector): void {
  const name = node.childForFieldName("name");
  const type = node.childForFieldName("type");
  if (type?.type !== "struct_type" && type?.type !== "interface_type") {
    file.define(node, { name, kind: "type" });
    return;
  }
  const kind = type.type === "struct_type" ? "class" : "interface";
  file.define(node, { name, kind, bases: embedded(type, file) });
}

export const go: Rules = {
  identifiers: ["identifier", "type_identifier", "field_identifier", "package_identifier"],
  docstring(root, file) {
    const clause = root.namedChildren.find(({ type }) => type === "package_clause");
    return clause ? commentAbove(file.lines, clause.startPosition.row) : "";
  },
  handlers: {
    package_clause(node, file) {
      file.packageName = file.text(node.firstNamedChild);
    },
    import_spec(node, file) {
      const module = file.text(node.childForFieldName("path")).slice(1, -1);
      const alias = file.text(node.childForFieldName("name"));
      const last = module.split("/").findLast((part) => !/^v\d+$/.test(part));
      if (alias === ".") file.addImport(node, module, "*");
      else file.addImport(node, module, "", alias || last);
    },
    function_declaration: named("function"),
    method_declaration(node, file) {
      const receiver = node.childForFieldName("receiver")?.firstNamedChild;
      file.define(node, {
        name: node.childForFieldName("name"),
        kind: "method",
        body: node.childForFieldName("body"),
        owner: typeName(file.text(receiver?.childForFieldName("type"))),
      });
    },
    method_elem: named("method"),
    func_literal: (node, file) => file.enterAnonymous(node),
    type_spec: typeSpec,
    type_alias: typeSpec,
    var_spec: variables,
    const_spec: variables,
    field_declaration(node, file) {
      if (isType(file.scope)) variables(node, file);
    },
  },
};
