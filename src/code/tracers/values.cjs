// Describes values without running the program's code: no getter, proxy trap or `toString`.
"use strict";
const { types } = require("node:util");
const { getOwnPropertyDescriptor, getPrototypeOf, keys } = Object;
const { stringify } = JSON;
const { toISOString, getTime } = Date.prototype;
const ROOM = 110;

const isObject = (value) => typeof value === "object" && value !== null;
const shorten = (text, room) => (text.length > room ? `${text.slice(0, room - 1)}…` : text);
const builtIn = (kind, name, value) =>
  getOwnPropertyDescriptor(kind.prototype, name).get.call(value);

/** From Node 22 on, a scope's variable that has no value yet throws when it is looked at. */
function ownField(object, name) {
  try {
    return getOwnPropertyDescriptor(object, name);
  } catch {
    return { value: undefined };
  }
}

/** The descriptor of a plain field, inherited or not. */
function fieldOf(object, name) {
  for (let at = object; at && !types.isProxy(at); at = getPrototypeOf(at)) {
    const field = ownField(at, name);
    if (field) return "value" in field ? field : undefined;
  }
}

function textField(object, name) {
  const value = fieldOf(object, name)?.value;
  return typeof value === "string" ? value : "";
}

const classOf = (value) => textField(fieldOf(value, "constructor")?.value, "name");

function describe(value) {
  try {
    return shorten(textOf(value, ROOM, []), ROOM + 30);
  } catch {
    return "<unreadable>";
  }
}

function describeError(error) {
  const message = isObject(error) && textField(error, "message");
  if (!message) return types.isNativeError(error) ? classOf(error) : describe(error);
  return `${classOf(error)}: ${shorten(message, 240).replaceAll("\n", "\\n")}`;
}

function textOf(value, room, parents) {
  if (typeof value === "string") {
    const shown = Math.max(room - 20, 20);
    const rest = value.length > shown ? `… (${value.length} long)` : "";
    return stringify(value.slice(0, shown)) + rest;
  }
  if (types.isProxy(value)) return "<proxy>";
  if (typeof value === "function") return `<function ${textField(value, "name")}>`;
  if (typeof value === "bigint") return `${value}n`;
  if (!isObject(value)) return Object.is(value, -0) ? "-0" : String(value);
  if (parents.includes(value)) return "<cycle>";
  if (types.isNativeError(value)) return `<${describeError(value)}>`;
  if (types.isPromise(value)) return "<promise>";
  if (types.isModuleNamespaceObject(value)) return "<module>";
  if (types.isRegExp(value)) return `/${builtIn(RegExp, "source", value)}/`;
  if (types.isDate(value)) {
    return Number.isNaN(getTime.call(value)) ? "Invalid Date" : toISOString.call(value);
  }
  return compoundText(value, room, [...parents, value]);
}

function compoundText(value, room, parents) {
  const name = classOf(value);
  const item = (one, left) => textOf(one, left, parents);
  const field = (key, left) => {
    const found = getOwnPropertyDescriptor(value, key);
    if (!found) return "<empty>";
    return "value" in found ? item(found.value, left) : "<getter>";
  };
  const listed = (items, size, textFor) => {
    const parts = [];
    let left = room;
    for (const one of parents.length < 6 ? items : []) {
      if (left < 8) break;
      parts.push(textFor(one, parts.length === size - 1 ? left : Math.floor(left * 0.75)));
      left -= parts.at(-1).length + 2;
    }
    if (parts.length < size) parts.push(parts.length ? `… ${size - parts.length} more` : "…");
    return parts.join(", ");
  };

  if (Array.isArray(value) || types.isTypedArray(value)) {
    const isPlain = Array.isArray(value);
    const size = isPlain ? value.length : builtIn(getPrototypeOf(Uint8Array), "length", value);
    return `${isPlain ? "" : name}[${listed(Array(size).keys(), size, field)}]`;
  }
  if (types.isMap(value)) {
    const entry = ([key, one], left) => `${item(key, 30)} => ${item(one, left)}`;
    return (
      name +
      "{" +
      listed(Map.prototype.entries.call(value), builtIn(Map, "size", value), entry) +
      "}"
    );
  }
  if (types.isSet(value)) {
    return `${name}{${listed(Set.prototype.values.call(value), builtIn(Set, "size", value), item)}}`;
  }
  const names = keys(value);
  const pair = (key, left) => `${stringify(key).slice(1, -1)}: ${field(key, left - key.length)}`;
  return `${name === "Object" ? "" : name}{${listed(names, names.length, pair)}}`;
}

/** The values of names such as "this.total", as far as plain fields lead. */
function valuesOf(paths, scopes) {
  const values = Object.create(null);
  for (const path of paths) {
    const scope = scopes.find((one) => ownField(one, path[0]));
    let found = scope && fieldOf(scope, path[0]);
    if (!found) continue;
    let length = 1;
    for (const name of path.slice(1)) {
      const next = isObject(found.value) && fieldOf(found.value, name);
      if (!next || typeof next.value === "function") break;
      found = next;
      length += 1;
    }
    if (typeof found.value === "function" || types.isModuleNamespaceObject(found.value)) continue;
    values[path.slice(0, length).join(".")] = describe(found.value);
  }
  return values;
}

module.exports = { describe, describeError, ownField, valuesOf };
