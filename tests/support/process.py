"""Runs Python in a process of its own."""

import os
import subprocess
import sys
import tempfile
import textwrap


def python(*args, path=(), env=None, cwd=None, check=True, timeout=300):
    """Run the interpreter with the folders in `path` ahead of everything that is installed.

    It starts outside the checkout unless `cwd` is given, so `path` decides which runtime it uses.
    """
    environment = {**os.environ, **(env or {})}
    folders = [*map(str, path), environment.get("PYTHONPATH", "")]
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    with tempfile.TemporaryDirectory() as empty:
        done = subprocess.run(
            [sys.executable, *map(str, args)],
            env=environment,
            cwd=cwd or empty,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
    if check:
        assert done.returncode == 0, f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def script(source, *args, **options):
    """Run indented source text, with the options of `python`."""
    return python("-c", textwrap.dedent(source), *args, **options)
