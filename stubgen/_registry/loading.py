"""Loads imports and libraries in a child process, which may crash, and reads its registry."""

import contextlib
import gc
import importlib
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

import tvm_ffi
from tvm_ffi import core

from .._errors import StubError
from .._model import Library, Registry
from . import diagnosis, packages, python_classes, reader

_CHILD = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve()"


def load(imports: Sequence[str], libraries: Sequence[Path], search: Sequence[Path]) -> Registry:
    """Return the registry after the imports and then the libraries have loaded.

    `search` adds import roots, after the usual ones.
    """
    if missing := [path for path in libraries if not path.is_file()]:
        raise StubError("\n".join(f"the library {path} does not exist" for path in missing))
    if foreign := [text for path in libraries if (text := diagnosis.of_file(path))]:
        raise StubError("\n".join(foreign))
    if not imports and not libraries:
        return _read(imports, libraries, lambda step: None)
    message: object = "starting"
    read_end, write_end = os.pipe()
    command = [sys.executable, "-c", _CHILD, str(write_end), *sys.path]
    # What a library prints must not mix with a report.
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=2, pass_fds=[write_end])
    os.close(write_end)
    assert child.stdin
    ended = contextlib.suppress(BrokenPipeError, EOFError, pickle.UnpicklingError)
    with ended, child, os.fdopen(read_end, "rb") as pipe:
        pickle.dump((imports, libraries, search), child.stdin)
        child.stdin.close()
        while isinstance(message, str):
            message = pickle.load(pipe)
    status = child.wait()
    if isinstance(message, Registry):
        return message
    if isinstance(message, StubError):
        raise message
    cause = f"exited with status {status}" if status >= 0 else _crash(-status)
    advice = diagnosis.INSTRUCTIONS if status == -signal.SIGILL else ""
    raise StubError(f"the process {cause} while {message}; no file was changed{advice}")


def _crash(number: int) -> str:
    return f"crashed ({signal.strsignal(number)}, signal {number})"


def serve() -> NoReturn:
    """In the child: send each step as a string before it starts, then the registry or the error."""
    imports, libraries, search = pickle.load(sys.stdin.buffer)
    pipe = os.fdopen(int(sys.argv[1]), "wb")
    os.set_inheritable(pipe.fileno(), False)
    del sys.argv[1:]
    step = ""

    def send(message: object) -> None:
        pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
        pipe.flush()

    def announce(text: str) -> None:
        nonlocal step
        step = text
        send(text)

    try:
        gc.disable()  # What it loads and reads lives until the end.
        sys.dont_write_bytecode = True
        sys.path.extend(map(os.path.abspath, search))
        send(_read(imports, libraries, announce))
    except BaseException as error:
        cause = f"{type(error).__name__}: {error}"
        send(StubError(f"{step} failed: {cause}{diagnosis.of_error(cause)}"))
    finally:
        try:
            sys.stdout.flush()
        finally:
            os._exit(0)


def _names() -> frozenset[str]:
    return frozenset([*core.list_global_func_names(), *core.list_type_keys()])


def _read(
    imports: Sequence[str], libraries: Sequence[Path], announce: Callable[[str], None]
) -> Registry:
    registry = Registry(builtin=_names())
    for name in imports:
        announce(f"importing {name}")
        importlib.import_module(name)
        registry.failed_imports += packages.import_binding_modules(name, announce)
    registry.versions = packages.read_versions(imports)
    before = _names()
    for path in libraries:
        announce(f"loading {path}")
        module = tvm_ffi.load_module(os.path.abspath(path))
        registry.libraries.append(Library(str(path), reader.read_exports(module)))
    registry.from_libraries = _names() - before

    announce("reading the registry")
    functions = sorted(core.list_global_func_names())
    classes = python_classes.bound_classes()
    registry.functions = {name: reader.read_function(name) for name in functions}
    registry.types = reader.read_types()
    registry.classes = python_classes.read_classes(classes)
    registry.bindings = packages.read_bindings(functions)
    registry.aliases = packages.read_aliases(registry.bindings)
    return registry
