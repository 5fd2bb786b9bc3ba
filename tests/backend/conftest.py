import os
import shlex
import shutil
import subprocess
import sys

import pytest
from support.external import ROOT, missing


@pytest.fixture(scope="session")
def cargo():
    """Return a function that runs Cargo offline on this runtime, with no library path."""
    if not shutil.which("cargo"):
        missing("cargo is not installed")
    target = ROOT / "build" / "rust"
    config = target / "bin" / "tvm-ffi-config"
    config.parent.mkdir(parents=True, exist_ok=True)
    partial = config.with_suffix(f".{os.getpid()}")
    partial.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m tvm_ffi.config "$@"\n')
    partial.chmod(0o755)
    partial.rename(config)
    environment = {
        k: v for k, v in os.environ.items() if k not in ("LD_LIBRARY_PATH", "TVM_FFI_CONFIG")
    }
    environment["PATH"] = os.pathsep.join([str(config.parent), os.environ["PATH"]])
    environment["CARGO_TARGET_DIR"] = str(target)

    def run(*args, cwd=ROOT / "rust", check=True, **variables):
        done = subprocess.run(
            ["cargo", "--offline", *map(str, args)],
            cwd=cwd,
            env=environment | variables,
            capture_output=True,
            text=True,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    return run
