import type { Node } from "web-tree-sitter";
import { type Collector, named, type Rules } from "./collector.ts";
import { isType } from "./facts.ts";

const FUNCTIONS = new Set(["arrow_function", "function_expression", "generator_function"]);
const TEST_CALL = /(?:describe|suite|it|test)\s*[.(]/y;
const LOAD_CALL = /(?:await\s+)?(?:require|import)\(\s*["']([^"'\n]+)["']\s*\)/y;

function matchAt(pattern: RegExp, node: Node, file: Collector): RegExpExecArray | null {
  pattern.lastIndex = node.startIndex;
  return pattern.exec(file.source);
}

function unquoted(node: Node | null | undefined, file: Collector): string {
  return file.text(node).slice(1, -1);
}

function classLike(kind: "class" | "interface", givenName?: Node): Rules["handlers"][string] {
  return (node, file) => {
    const clauses = node.namedChildren
      .filter(({ type }) => type === "class_heritage" || type === "extends_type_clause")
      .flatMap((heritage) => heritage.namedChildren);
    const bases = clauses
      .flatMap((clause) => (clause.type.endsWith("_clause") ? clause.namedChildren : [clause]))
      .map((base) => file.text(base));
    const name = givenName ?? node.childForFieldName("name");
    file.define(node, { name, kind, bases, body: node.childForFieldName("body") });
  };
}

/** Defines `name` if its value is a function, and says whether it did. */
function boundFunction(
  node: Node,
  file: Collector,
  name: Node | null,
  value: Node | null,
): boolean {
  if (!value || !FUNCTIONS.has(value.type)) return false;
  file.define(node, { name, kind: "function", body: value.childForFieldName("body") });
  return true;
}

function declarator(node: Node, file: Collector): void {
  const name = node.childForFieldName("name");
  const value = node.childForFieldName("value");
  if (!name) return;
  const load = value && matchAt(LOAD_CALL, value, file);
  if (load && bindLoaded(name, load, file.text(value), file)) return;
  if (name.type !== "identifier") {
    if (file.isLocal) return;
    for (const part of name.namedChildren) {
      const bound = part.childForFieldName("value") ?? part.childForFieldName("left") ?? part;
      if (!bound.type.includes("identifier")) continue;
      file.define(node, { name: bound, kind: "variable", within: file.scope });
    }
  } else if (!boundFunction(node, file, name, value) && !file.isLocal) {
    if (value?.type !== "class") file.define(node, { name, kind: "variable" });
    else if (!value.childForFieldName("name")) classLike("class", name)(value, file);
  }
}

/** `const x = require("m")`, `const x = require("m").y` and `const { x, y: z } = require("m")`. */
function bindLoaded(name: Node, load: RegExpExecArray, value: string, file: Collector): boolean {
  const [call, module = ""] = load;
  const member = value.slice(call.length);
  if (!/^(\.[\w$]+)?$/.test(member)) return false;
  if (name.type === "identifier") {
    file.addImport(name, module, member.slice(1), file.text(name));
    // The whole of a CommonJS module may be one class or function.
    if (!member && call.startsWith("require")) {
      file.addImport(name, module, "default", file.text(name));
    }
  }
  for (const part of name.namedChildren) {
    const [taken = "", local = taken] = file.text(part).split(/(?<!\s)\s*:\s*/);
    file.addImport(part, module, taken, local);
  }
  return true;
}

function field(node: Node, file: Collector): void {
  if (!isType(file.scope)) return;
  const name = node.childForFieldName("name") ?? node.childForFieldName("property");
  if (boundFunction(node, file, name, node.childForFieldName("value"))) return;
  file.define(node, { name, kind: "variable" });
}

function assignment(node: Node, file: Collector): void {
  const left = node.childForFieldName("left");
  if (left?.type !== "member_expression") return;
  const value = node.childForFieldName("right");
  const name = left.childForFieldName("property");
  const object = file.text(left.childForFieldName("object"));
  const body = value && FUNCTIONS.has(value.type) ? value.childForFieldName("body") : null;
  if (object === "this") {
    const within = file.enclosingType;
    if (within) file.define(node, { name, kind: "variable", within });
  } else if (file.text(left) === "module.exports") {
    const own = value?.type === "identifier" ? value : value?.childForFieldName("name");
    if (own) file.addImport(node, "", file.text(own), "default");
    if (own && body) file.define(node, { name: own, kind: "function", body });
  } else if (object === "exports" || object === "module.exports") {
    if (value?.type === "identifier") file.addImport(node, "", file.text(value), file.text(name));
    else file.define(node, { name, kind: body ? "function" : "variable", body });
  } else if (body && (!file.isLocal || object.endsWith(".prototype"))) {
    file.define(node, { name, kind: "method", body, owner: object.replace(/\.prototype$/, "") });
  }
}

function addSpecifiers(list: Node, module: string, file: Collector): void {
  for (const specifier of list.namedChildren) {
    const name = file.text(specifier.childForFieldName("name"));
    const local = file.text(specifier.childForFieldName("alias")) || name;
    if (name && (module || local !== name)) file.addImport(specifier, module, name, local);
  }
}

function importStatement(node: Node, file: Collector): void {
  const clause = node.namedChildren.find(({ type }) => type.startsWith("import_"));
  const source = node.childForFieldName("source") ?? clause?.childForFieldName("source");
  const module = unquoted(source, file);
  if (!clause) file.addImport(node, module);
  for (const part of clause?.namedChildren ?? []) {
    if (part.type === "identifier") file.addImport(node, module, "default", file.text(part));
    else if (part.type === "named_imports") addSpecifiers(part, module, file);
    else file.addImport(node, module, "", file.text(part.firstNamedChild));
  }
}

function exportStatement(node: Node, file: Collector): void {
  const module = unquoted(node.childForFieldName("source"), file);
  const list = node.namedChildren.find(({ type }) => type === "export_clause");
  const namespace = node.namedChildren.find(({ type }) => type === "namespace_export");
  if (list) addSpecifiers(list, module, file);
  else if (namespace) file.addImport(node, module, "", file.text(namespace.firstNamedChild));
  else if (module) file.addImport(node, module, "*");
  const keyword = node.children.find(({ type }) => type === "default");
  if (!keyword) return;
  const value = node.childForFieldName("declaration") ?? node.childForFieldName("value");
  const name = value?.type === "identifier" ? value : value?.childForFieldName("name");
  if (name) file.addImport(node, "", file.text(name), "default");
  else if (value?.type === "class") classLike("class", keyword)(value, file);
  else if (!boundFunction(node, file, keyword, value)) {
    file.define(node, { name: keyword, kind: "variable" });
  }
}

function call(node: Node, file: Collector): void {
  const module = matchAt(LOAD_CALL, node, file)?.[1];
  if (module) file.addImport(node, module);
  if (!matchAt(TEST_CALL, node, file)) return;
  const [title, ...others] = node.childForFieldName("arguments")?.namedChildren ?? [];
  const run = others.find(({ type }) => FUNCTIONS.has(type));
  if (!run || !title?.type.endsWith("string")) return;
  const body = run.childForFieldName("body");
  file.define(node, { name: title, title: unquoted(title, file), kind: "test", body });
}

const anonymous: Rules["handlers"][string] = (node, file) => file.enterAnonymous(node);

/** TypeScript's grammars extend JavaScript's, so one set of rules reads all three. */
export const javascript: Rules = {
  identifiers: [
    "identifier",
    "type_identifier",
    "property_identifier",
    "private_property_identifier",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
    "this",
    "super",
  ],
  handlers: {
    function_declaration: named("function"),
    generator_function_declaration: named("function"),
    function_signature: named("function"),
    method_definition: named("method"),
    abstract_method_signature: named("method"),
    method_signature: named("method"),
    class: classLike("class"),
    class_declaration: classLike("class"),
    abstract_class_declaration: classLike("class"),
    interface_declaration: classLike("interface"),
    type_alias_declaration: named("type"),
    internal_module: named("module"),
    enum_declaration: named("enum"),
    enum_body(node, file) {
      for (const member of node.namedChildren.filter(({ isExtra }) => !isExtra)) {
        const name = member.childForFieldName("name") ?? member;
        file.define(member, { name, kind: "variable", within: file.scope });
      }
    },
    field_definition: field,
    public_field_definition: field,
    property_signature: field,
    variable_declarator: declarator,
    assignment_expression: assignment,
    pair(node, file) {
      if (file.isLocal) return;
      boundFunction(node, file, node.childForFieldName("key"), node.childForFieldName("value"));
    },
    arrow_function: anonymous,
    function_expression: anonymous,
    generator_function: anonymous,
    for_statement: anonymous,
    import_statement: importStatement,
    export_statement: exportStatement,
    call_expression: call,
  },
};
