"""Starts the tracer, and then runs the project's own sitecustomize module, if it has one."""

import os
import sys


def start():
    folder = os.path.dirname(os.path.abspath(__file__))
    path = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    tracer = None
    if sys.version_info >= (3, 8):
        # The project may have modules named like those that the tracer imports, and the reverse.
        loaded = set(sys.modules)
        library = os.path.dirname(os.__file__)
        sys.path[:] = [folder] + [entry for entry in path if entry.startswith(library)]
        try:
            import _troupe_tracer as tracer
        except Exception:
            pass
        for name in set(sys.modules) - loaded:
            del sys.modules[name]
    sys.path[:] = path
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
        if tracer:
            tracer.start()


start()
