import type { Node } from "web-tree-sitter";
import { type Collector, named, type Rules, typeName } from "./collector.ts";
import { withoutMarkers } from "./comments.ts";

type Handler = Rules["handlers"][string];

/** Attributes are an item's siblings in the tree, but belong to its lines. */
function withAttributes(handler: Handler): Handler {
  return (node, file) => {
    let first = node;
    while (first.previousNamedSibling?.type === "attribute_item") {
      first = first.previousNamedSibling;
    }
    file.decoratedFrom = first.startPosition.row;
    handler(node, file);
  };
}

function variable(node: Node, file: Collector): void {
  if (!file.isLocal) file.define(node, { name: node.childForFieldName("name"), kind: "variable" });
}

/** Flattens `a::{b, c::{self, d as e}, f::*}`. */
function addUses(node: Node | null, prefix: string[], file: Collector): void {
  if (!node || node.isExtra) return;
  const segments = (part: Node | null): string[] => file.text(part).split("::").filter(Boolean);
  if (node.type === "use_list") {
    for (const item of node.namedChildren) addUses(item, prefix, file);
  } else if (node.type === "scoped_use_list") {
    const path = segments(node.childForFieldName("path"));
    addUses(node.childForFieldName("list"), [...prefix, ...path], file);
  } else {
    const isAliased = node.type === "use_as_clause";
    const path = [...prefix, ...segments(isAliased ? node.childForFieldName("path") : node)];
    if (path.at(-1) === "self") path.pop();
    // From a `mod` block, the module above is this same file.
    if (path[0] === "super" && file.scope.kind === "module" && file.scope.index !== -1) {
      path[0] = "self";
    }
    const name = path.pop() ?? "";
    const local = isAliased ? file.text(node.childForFieldName("alias")) : name;
    if (path.length === 0) file.addImport(node, name, "", local);
    else file.addImport(node, path.join("::"), name, name === "*" ? "" : local);
  }
}

export const rust: Rules = {
  identifiers: [
    "identifier",
    "type_identifier",
    "field_identifier",
    "shorthand_field_identifier",
    "self",
    "super",
    "crate",
  ],
  docstring: (_root, file) => withoutMarkers(file.lines.filter((line) => line.startsWith("//!"))),
  handlers: {
    function_item: withAttributes(named("function")),
    function_signature_item: named("function"),
    macro_definition: named("function"),
    struct_item: withAttributes(named("class")),
    union_item: withAttributes(named("class")),
    enum_item: withAttributes(named("enum")),
    type_item: named("type"),
    trait_item(node, file) {
      const bounds = node.childForFieldName("bounds")?.namedChildren ?? [];
      file.define(node, {
        name: node.childForFieldName("name"),
        kind: "interface",
        body: node.childForFieldName("body"),
        bases: bounds.map((bound) => file.text(bound)),
      });
    },
    impl_item(node, file) {
      file.define(node, {
        name: node,
        title:
          typeName(file.text(node.childForFieldName("type")))
            .split(".")
            .at(-1) || "impl",
        kind: "impl",
        body: node.childForFieldName("body"),
        bases: [file.text(node.childForFieldName("trait"))],
      });
    },
    mod_item(node, file) {
      const name = file.text(node.childForFieldName("name"));
      if (node.childForFieldName("body")) withAttributes(named("module"))(node, file);
      else file.addImport(node, `self::${name}`, "", name);
    },
    const_item: variable,
    static_item: variable,
    field_declaration: variable,
    enum_variant: variable,
    use_declaration: (node, file) => addUses(node.childForFieldName("argument"), [], file),
  },
};
