"""Says why a library cannot run on this machine, where the system's loader does not."""

import re
from pathlib import Path

from tvm_ffi import core

_ADVICE = "Generate on a machine that runs it, or use --sources alone, which loads nothing"
INSTRUCTIONS = f"\nThe library needs instructions that this processor lacks. {_ADVICE}"

_MACHINES = {3: "x86", 21: "ppc64", 22: "s390x", 40: "arm", 62: "x86_64", 183: "aarch64"}
_DRIVERS = ("libcuda.", "libnvidia-", "libamdhip", "libhsa-runtime", "libOpenCL.", "libvulkan.")
_MISSING = re.compile(r"([^\s:][^:\n]*): cannot open shared object file")


def _machine(file: Path) -> str:
    with file.open("rb") as opened:
        start = opened.read(20)
    if len(start) < 20 or not start.startswith(b"\x7fELF"):
        return ""
    number = int.from_bytes(start[18:], "little" if start[5] == 1 else "big")
    return _MACHINES.get(number, f"ELF machine {number}")


def of_file(library: Path) -> str:
    """The loader skips a library for another processor, and then says that there is no file."""
    built, own = _machine(library), _machine(Path(core.__file__))
    if built in ("", own):
        return ""
    return f"{library} was built for another processor: {built}, while this is {own}. {_ADVICE}"


def of_error(message: str) -> str:
    """Return a line to add to the message of a failed load or import, or nothing."""
    if not (missing := _MISSING.search(message)):
        return ""
    file = Path(missing[1])
    if file.is_file() and (foreign := of_file(file)):
        return f"\n{foreign}"
    if file.name.startswith(_DRIVERS):
        return f"\nThis machine lacks {file.name}, which comes with a GPU's driver. {_ADVICE}"
    return f"\nThe loader does not find {file.name}; add its folder to LD_LIBRARY_PATH. {_ADVICE}"
