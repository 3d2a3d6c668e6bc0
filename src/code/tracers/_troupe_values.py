"""Describes values without running the program's code: no __repr__, property or iterator."""

import sys

ROOM = 110
MISSING = object()
Function = type(lambda: None)
Module = type(sys)
Slot = type(Function.__globals__)
CODE = (type, Module, Function, type(len), type((lambda: None).__get__(0)))
SEQUENCES = ((list, "[", "]"), (tuple, "(", ")"), (set, "{", "}"), (frozenset, "{", "}"))
# Types whose own repr is short and has no effects.
TRUSTED = {"datetime", "decimal", "fractions", "pathlib", "pathlib._local", "uuid", "re"}
TRUSTED_BUILTINS = (range, complex, type(None), type(...), type(NotImplemented), bool)
class_name = type.__dict__["__name__"].__get__
class_dict = type.__dict__["__dict__"].__get__
class_bases = type.__dict__["__mro__"].__get__
class_module = type.__dict__["__module__"].__get__
layouts = {}


def is_code(value):
    return issubclass(type(value), CODE)


def shorten(text, room):
    return text if len(text) <= room else text[: max(room, 8) - 1] + "…"


def layout_of(kind):
    """The interpreter's own readers for a class's __dict__ and slots."""
    if id(kind) not in layouts:
        reader, slots = None, []
        for base in class_bases(kind):
            for name, member in list(class_dict(base).items()):
                if name == "__dict__" and type(member).__name__.endswith("_descriptor"):
                    reader = reader or member
                elif type(member) is Slot and not name.startswith("__"):
                    slots.append((name, member))
        layouts[id(kind)] = (kind, reader, slots)
    return layouts[id(kind)][1:]


def fields_of(value):
    reader, slots = layout_of(type(value))
    own = reader.__get__(value) if reader else {}
    if not slots:
        return own if type(own) is dict else {}
    fields = {}
    for name, slot in slots:
        try:
            fields[name] = slot.__get__(value)
        except AttributeError:
            pass
    fields.update(own if type(own) is dict else {})
    return fields


def field_of(value, name):
    if issubclass(type(value), type):
        field = class_dict(value).get(name, MISSING)
        is_data = class_module(type(field)) == "builtins" and not hasattr(field, "__get__")
        return field if is_data else MISSING
    return fields_of(value).get(name, MISSING)


def describe(value, room=ROOM):
    try:
        return shorten(text_of(value, room, ()), room + 30).replace("\n", " ")
    except Exception:
        return "<%s>" % class_name(type(value))


def describe_error(error):
    args = BaseException.args.__get__(error)
    name = class_name(type(error))
    if len(args) == 1 and type(args[0]) is str:
        message = shorten(args[0], 240).replace("\n", "\\n")
    elif len(args) == 2 and issubclass(type(error), OSError) and type(args[1]) is str:
        message = shorten(args[1], 240)
    else:
        message = ", ".join(describe(arg) for arg in args[:3])
    return name + ": " + message if message else name


def text_of(value, room, parents):
    kind = type(value)
    name = class_name(kind)
    if any(kind is plain for plain in TRUSTED_BUILTINS):
        return repr(value)
    for base in (str, bytes, bytearray):
        if issubclass(kind, base):
            size, shown = base.__len__(value), max(room - 20, 20)
            text = repr(base.__getitem__(value, slice(shown)))
            return text if size <= shown else "%s… (%d long)" % (text, size)
    if issubclass(kind, int):
        bits = int.bit_length(value)
        return int.__repr__(value) if bits < 300 else "<int of %d bits>" % bits
    if issubclass(kind, float):
        return float.__repr__(value)
    if issubclass(kind, type):
        return "<class %s>" % class_name(value)
    if kind is Function:
        return "<function %s>" % value.__name__
    if issubclass(kind, BaseException):
        return "<%s>" % describe_error(value)
    module = class_module(kind)
    if module in TRUSTED and name != "partial":
        return repr(value)
    if module == "numpy" and name == "ndarray":
        start = value.flat[:6].tolist() if value.dtype.kind in "biufc" else "…"
        return "ndarray(shape=%s, dtype=%s, starts %s)" % (value.shape, value.dtype, start)
    if module == "numpy" and name.startswith(("int", "uint", "float", "bool")):
        return str(value)
    if id(value) in parents:
        return "<cycle>"
    if is_code(value):
        return "<%s>" % name
    return compound_text(value, kind, name, room, parents + (id(value),))


def compound_text(value, kind, name, room, parents):
    def item(one, left):
        return text_of(one, left, parents)

    def entry(pair, left):
        return item(pair[0], 30) + ": " + item(pair[1], left)

    def field(pair, left):
        return pair[0] + "=" + item(pair[1], left - len(pair[0]))

    if issubclass(kind, dict):
        inside = listed(dict.items(value), dict.__len__(value), entry, room, parents)
        return ("" if kind is dict else name) + "{" + inside + "}"
    queue = (kind, "[", "]") if name == "deque" and class_module(kind) == "collections" else None
    for base, opening, closing in (queue,) if queue else SEQUENCES:
        if issubclass(kind, base):
            size = base.__len__(value)
            inside = listed(base.__iter__(value), size, item, room, parents)
            is_plain = kind is list or kind is tuple or (kind is set and size > 0)
            comma = "," if kind is tuple and size == 1 else ""
            return ("" if is_plain else name) + opening + inside + comma + closing
    fields = fields_of(value)
    if type(fields.get("_name_")) is str:
        return name + "." + fields["_name_"]
    # The nodes of expression trees commonly keep what they were made from.
    args = fields.get("_args")
    if type(args) is tuple and args:
        return "%s(%s)" % (name, listed(args, len(args), item, room - len(name), parents))
    pairs = shown_fields(fields)
    if not pairs:
        return "<%s>" % name
    return "%s(%s)" % (name, listed(pairs, len(pairs), field, room - len(name), parents))


def shown_fields(fields):
    """The public fields, or else the private ones that do not look like caches."""
    pairs = [pair for pair, _ in zip(fields.items(), range(40)) if type(pair[0]) is str]
    public = [pair for pair in pairs if not pair[0].startswith("_")]
    private = [pair for pair in pairs if pair[1] is not None and "hash" not in pair[0]]
    plain = [pair for pair in private if not issubclass(type(pair[1]), dict)]
    return public or plain or private


def listed(items, size, text_for, room, parents):
    parts = []
    for item in items if len(parents) < 6 else ():
        if room < 8:
            break
        parts.append(text_for(item, room if len(parts) == size - 1 else room * 3 // 4))
        room -= len(parts[-1]) + 2
    if len(parts) < size:
        parts.append("… %d more" % (size - len(parts)) if parts else "…")
    return ", ".join(parts)


def values_of(paths, scopes):
    """The values of names such as "self.total", as far as plain fields lead."""
    values = {}
    for path in paths:
        value = next((scope[path[0]] for scope in scopes if path[0] in scope), MISSING)
        if value is MISSING:
            continue
        length = 1
        for name in path[1:]:
            field = field_of(value, name)
            if field is MISSING:
                break
            value, length = field, length + 1
        if not is_code(value):
            values[".".join(path[:length])] = describe(value)
    return values
