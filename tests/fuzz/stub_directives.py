"""Fuzzes files with directives: `python tests/fuzz/stub_directives.py -max_total_time=180`."""

import sys
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[1]))
with atheris.instrument_imports(include=["tvm_ffi.stub"]):
    from support.stub_parsers import FRAGMENTS, PIECES, check_file

WORDS = [*PIECES, *FRAGMENTS]


def run(raw):
    """Bytes from 128 up stand for whole pieces of a file, and the others for themselves."""
    pieces = (WORDS[b % len(WORDS)].encode() if b >= 128 else bytes([b]) for b in raw)
    check_file(b"".join(pieces))


if __name__ == "__main__":
    atheris.Setup(sys.argv, run)
    atheris.Fuzz()
