"""Puts a CUBIN or fat binary into an object file that uses `TVM_FFI_EMBED_CUBIN(name)`.

Needs `as`, `ld`, `nm` and `objcopy` from binutils. Set AS, LD, NM or OBJCOPY to use others.
"""

from __future__ import annotations

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from ._cubin_image import SYMBOL_PREFIX, assembly, symbol_name

__all__ = ["embed_cubin", "main"]

# Without this note the linker would give the whole program an executable stack.
_STACK_NOTE = '.section .note.GNU-stack,"",%progbits\n'


def embed_cubin(
    cubin_path: str | os.PathLike[str],
    input_obj_path: str | os.PathLike[str],
    output_obj_path: str | os.PathLike[str],
    name: str,
    verbose: bool = False,
) -> None:
    """Write an object file that holds both the input object and the image.

    The image is local to that object, so several objects of one library may use the same name.
    The output is replaced by rename, and may be the input.
    """
    symbol = symbol_name(name)
    source = assembly(name, Path(cubin_path).read_bytes()) + _STACK_NOTE
    # Absolute paths, because the tools take a leading `-` or `@` for an option.
    original = Path(input_obj_path).resolve(strict=True)
    output = Path(output_obj_path).absolute()

    def run(tool: str, *args: str | Path) -> str:
        return _run([os.environ.get(tool.upper(), tool), *map(str, args)], verbose)

    undefined = run("nm", "--undefined-only", original).split()
    wanted = [
        word.removeprefix(SYMBOL_PREFIX)
        for word in undefined
        if word.startswith(SYMBOL_PREFIX) and f"{word}_end" in undefined
    ]
    if wanted and name not in wanted:
        raise ValueError(
            f"{input_obj_path} uses no CUBIN named {name!r}, only: {', '.join(wanted)}"
        )

    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent) as folder:
        text, image, merged = (Path(folder, file) for file in ("image.s", "image.o", "merged.o"))
        text.write_text(source)
        run("as", text, "-o", image)
        run("ld", "-r", original, image, "-o", merged)
        run("objcopy", f"--localize-symbol={symbol}", f"--localize-symbol={symbol}_end", merged)
        merged.replace(output)


def _run(command: list[str], verbose: bool) -> str:
    if verbose:
        print(shlex.join(command))
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise RuntimeError(f"Cannot run {command[0]}: install binutils") from None
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def main() -> int:
    """Run the command line, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python -m tvm_ffi.utils.embed_cubin", description=__doc__
    )
    parser.add_argument("--output-obj", required=True, metavar="PATH", help="the object to write")
    parser.add_argument("--input-obj", required=True, metavar="PATH", help="the compiled host code")
    parser.add_argument("--cubin", required=True, metavar="PATH", help="a CUBIN, fat binary or PTX")
    parser.add_argument("--name", required=True, help="the argument of TVM_FFI_EMBED_CUBIN")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each command")
    args = parser.parse_args()
    try:
        embed_cubin(args.cubin, args.input_obj, args.output_obj, args.name, args.verbose)
    except (OSError, RuntimeError, ValueError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
