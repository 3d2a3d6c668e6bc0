"""Writes the events that `parseTrace` reads."""

import atexit
import json
import os
import re
import sys
from io import open
from itertools import count
from opcode import opname
from os import getcwd, getpid
from os.path import normpath
from time import time

from _troupe_values import describe, describe_error, values_of

FOLDER = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(FOLDER, "settings.json"), encoding="utf-8") as settings_file:
    SETTINGS = json.load(settings_file)
ROOT = SETTINGS["root"] + os.sep

# A function's lines are recorded until it has had its share, which shrinks in a long run.
# After that, only an exception brings a call of it into the trace.
SHARE, FOCUS_SHARE, LATE_SHARE, LONG_RUN = 8000, 40000, 200, 25000
MOST_ERRORS = 300
IS_FUNCTION, HAS_ARGS, HAS_KEYWORDS, CAN_PAUSE = 0x1, 0x4, 0x8, 0x2A0
COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
LOOP_ENDS = (StopIteration, StopAsyncIteration, GeneratorExit)
NAMES = re.compile(r"(?<![\w.])[^\W\d]\w*(?:\.[^\W\d]\w*)*")
NOT_CODE = re.compile(r"""(?<![fF])("[^"]*"|'[^']*')|#.*""")

encode = json.JSONEncoder(separators=(",", ":")).encode
ids = count(1)
files, functions = {}, {}
lines_recorded = 0
imports_open = 0


class Log:
    """Holds no descriptor open, which the program could close or count."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.path = "%s/%d-%d.trace" % (FOLDER, time() * 1000, getpid())
        self.rows, self.size = [], 0

    def add(self, kind, call, **fields):
        if self.size < SETTINGS["bytes"]:
            row = encode({"is": kind, "id": call.id, **fields}) + "\n"
            self.size += len(row)
            self.rows.append(row)
        if len(self.rows) >= 200 or self.size < 20000 or kind in ("raise", "gap"):
            self.flush()

    def flush(self):
        rows, self.rows = self.rows, []
        try:
            if rows:
                with open(self.path, "ab") as file:
                    file.write("".join(rows).encode())
        except OSError:
            pass


log = Log()


class File:
    def __init__(self, path):
        self.name = path[len(ROOT) :]
        with open(path, encoding="utf-8", errors="replace") as source:
            self.lines = source.read().split("\n")
        self.names = {}

    def names_on(self, line):
        if line not in self.names:
            code = NOT_CODE.sub(" ", "".join(self.lines[line - 1 : line])[:400])
            self.names[line] = [name.split(".") for name in dict.fromkeys(NAMES.findall(code))][:10]
        return self.names[line]


def own_file(name):
    try:
        # Not realpath, whose system calls a test may have replaced with mocks.
        path = normpath(name if name.startswith("/") else getcwd() + "/" + name)
        parts = path[len(ROOT) :].split(os.sep)
        is_own = path.startswith(ROOT) and not set(parts) & set(SETTINGS["libraries"])
        return File(path) if is_own else None
    except Exception:
        return None


class Function:
    def __init__(self, code, file):
        # Keeping the code keeps its id from being used again.
        self.code, self.file = code, file
        self.name = getattr(code, "co_qualname", code.co_name).split("<locals>.")[-1]
        focus_file, focus_name = SETTINGS["focusFile"], SETTINGS["focusName"]
        self.in_focus = (
            bool(focus_file or focus_name)
            and (not focus_file or ("/" + file.name).endswith("/" + focus_file))
            and (not focus_name or focus_name in self.name.split("."))
        )
        is_class = not code.co_flags & IS_FUNCTION and code.co_name != "<module>"
        self.is_minor = is_class or code.co_name in COMPREHENSIONS
        self.lines = self.errors = 0

    def has_share(self):
        if self.in_focus:
            return self.lines < FOCUS_SHARE
        return self.lines < (SHARE if lines_recorded < LONG_RUN else LATE_SHARE)


class Call:
    """The trace function of one frame. It keeps no reference to the program's objects."""

    id = line = None
    has_raised = just_raised = False

    def __init__(self, function):
        self.function = function

    def __call__(self, frame, event, arg):
        try:
            if event == "line":
                self.on_line(frame)
            elif event == "exception":
                self.on_exception(frame, arg[1])
            elif self.id:
                self.on_return(frame, arg)
        except Exception:
            pass
        return self

    def begin(self, frame):
        """Enters this call into the trace, after those of its callers that are not yet in it."""
        waiting, parent = [], None
        while frame and not parent:
            call = frame.f_trace if waiting else self
            if type(call) is Call and call.id:
                parent = [call.id, frame.f_lineno or 1]
            elif type(call) is Call:
                waiting.append((call, frame))
            frame = frame.f_back
        for call, frame in reversed(waiting):
            call.id, function = next(ids), call.function
            names = [[name] for name in parameters_of(function.code)]
            values = values_of(names, [frame.f_locals])
            file = function.file.name
            log.add("call", call, parent=parent, file=file, name=function.name, values=values)
            if not frame.f_trace_lines and not function.is_minor:
                log.add("gap", call)
            parent = [call.id, frame.f_lineno or 1]

    def values_on(self, frame, line):
        return values_of(self.function.file.names_on(line), [frame.f_locals, frame.f_globals])

    def end_line(self, frame):
        values = self.line and self.values_on(frame, self.line)
        if values:
            log.add("values", self, values=values)
        self.line = None

    def on_line(self, frame):
        global lines_recorded
        self.end_line(frame)
        self.just_raised = False
        if not self.function.has_share():
            frame.f_trace_lines = False
            return log.add("gap", self)
        self.function.lines += 1
        lines_recorded += 1
        self.line = frame.f_lineno
        log.add("line", self, line=self.line)

    def on_exception(self, frame, error):
        is_asked_for = operation_of(frame).startswith(("CALL", "RAISE", "PRECALL"))
        if issubclass(type(error), LOOP_ENDS) and not is_asked_for:
            return
        self.function.errors += 1
        if not self.id and self.function.errors > MOST_ERRORS:
            return
        if not self.id:
            self.begin(frame)
        self.has_raised = self.just_raised = True
        self.line, line = None, frame.f_lineno
        values = self.values_on(frame, line)
        log.add("raise", self, line=line, error=describe_error(error), values=values)

    def on_return(self, frame, value):
        line = self.line
        self.end_line(frame)
        returns = operation_of(frame).startswith("RETURN")
        pauses = frame.f_code.co_flags & CAN_PAUSE and not (self.just_raised and value is None)
        if returns:
            is_module = frame.f_code.co_name == "<module>"
            log.add("return", self, value="" if is_module else "returned " + describe(value))
        elif pauses and (value is not None or not self.has_raised):
            self.line = line
            log.add("return", self, value="paused, yielding " + describe(value))
        if not frame.f_back or type(frame.f_back.f_trace) is not Call:
            log.flush()


def parameters_of(code):
    extra = bool(code.co_flags & HAS_ARGS) + bool(code.co_flags & HAS_KEYWORDS)
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + extra]
    return [name for name in names if name != ".0"]


def operation_of(frame):
    return opname[frame.f_code.co_code[frame.f_lasti]]


def on_import(frame, event, arg):
    global imports_open
    if event == "return":
        imports_open -= 1
    return on_import


def on_call(frame, event, arg):
    global imports_open
    try:
        code = frame.f_code
        name = code.co_filename
        if name not in files:
            files[name] = None if name.startswith("<") else own_file(name)
        file = files[name]
        if not file:
            if code.co_name == "start" and name.endswith("/threading.py"):
                frame.f_globals["settrace"](on_call)
            return None
        if frame.f_trace:
            return frame.f_trace
        function = functions.get(id(code)) or functions.setdefault(id(code), Function(code, file))
        if not function.in_focus:
            if imports_open:
                return None
            if code.co_name == "<module>" and is_import(frame):
                imports_open += 1
                frame.f_trace_lines = False
                return on_import
        call = Call(function)
        if function.is_minor or not function.has_share():
            frame.f_trace_lines = False
        else:
            call.begin(frame)
        return call
    except Exception:
        return None


def is_import(frame):
    return frame.f_globals.get("__name__") != "__main__" and frame.f_globals.get("__spec__")


def stop():
    sys.settrace(None)
    log.flush()


def start():
    atexit.register(stop)
    os.register_at_fork(after_in_child=log.reset)
    sys.settrace(on_call)
