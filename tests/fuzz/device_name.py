"""Fuzzes Python's device names: `python tests/fuzz/device_name.py -max_total_time=180`."""

import sys

import atheris

with atheris.instrument_imports(include=["tvm_ffi._values.device"]):
    from tvm_ffi import device

WORDS = ["cpu", "cuda", "rocm", "ext_dev", ":", "-", "2147483647", "\u0663"]


def run(raw):
    """Bytes from 128 up stand for whole pieces of a name, and the others for themselves."""
    try:
        parsed = device("".join(WORDS[b % len(WORDS)] if b >= 128 else chr(b) for b in raw))
    except ValueError:
        return
    assert device(str(parsed)) == parsed


if __name__ == "__main__":
    atheris.Setup(sys.argv, run)
    atheris.Fuzz()
