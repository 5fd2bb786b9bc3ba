"""Times what our `.pth` file adds to each start of Python, on the given interpreters."""

import argparse
import functools
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.report import add_publish_option, duration, publish
from harness.runtimes import ROOT
from harness.turns import take_turns

# The part of Python's start that reads the installed packages.
PROBE = """
import site, sys, time
start = time.process_time()
site.main()
print(time.process_time() - start, sys.path[-2].endswith("/tvm_ffi_typed"))
"""


def lay_out(site: Path) -> None:
    """Place the start-up files as the wheel does. The hook only looks for the package."""
    startup = ROOT / "startup"
    shutil.copytree(
        startup / "_tvm_ffi_typed", site / "_tvm_ffi_typed", ignore=shutil.ignore_patterns("*.pyc")
    )
    listing = (startup / "tvm_ffi_typed.pth.in").read_text().replace("@folders@", "tvm_ffi_typed")
    (site / "tvm_ffi_typed.pth").write_text(listing)
    (site / "tvm_ffi_typed" / "tvm_ffi").mkdir(parents=True)
    (site / "tvm_ffi_typed" / "tvm_ffi" / "__init__.py").touch()


def sample(venv: Path, hooked: bool, *options: str) -> float:
    command = [str(venv / "bin" / "python"), "-I", "-S", "-W", "error", *options, "-c", PROBE]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    seconds, moved = done.stdout.split()
    if done.stderr or moved != str(hooked):
        sys.exit(f"{command[0]} did not start as it should:\n{done.stdout}{done.stderr}")
    return float(seconds)


def row(python: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        empty, cached, uncached = venvs = [Path(scratch, name) for name in "abc"]
        for venv in venvs:
            subprocess.run([python, "-m", "venv", "--without-pip", venv], check=True)
        for venv in (cached, uncached):
            lay_out(next(venv.glob("lib/python*/site-packages")))
        samplers = {
            "empty": functools.partial(sample, empty, False),
            "cached": functools.partial(sample, cached, True),
            "uncached": functools.partial(sample, uncached, True, "-B"),
        }
        times = take_turns(samplers, 31)
    cells = [
        duration([each - base for each, base in zip(times[name], times["empty"], strict=True)])
        for name in ("cached", "uncached")
    ]
    version = subprocess.check_output([python, "--version"], text=True).split()[1]
    return f"| {version} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pythons", nargs="*", default=[sys.executable], metavar="PYTHON")
    add_publish_option(parser)
    options = parser.parse_args()
    heading = ["| Python | Added | Added with no bytecode cache |", "| --- | ---: | ---: |"]
    table = "\n".join([*heading, *map(row, options.pythons)])
    print(table)
    if options.publish:
        publish("install.md", {"startup": table})


if __name__ == "__main__":
    main()
