"""Runs the scenarios of the named modules in one process and writes their results as JSON.

Usage: run.py FOLDER MODULE... Scenarios may keep files in FOLDER, where the results go too.
"""

import importlib
import json
import os
import sys
import traceback
from pathlib import Path

import tvm_ffi


def mapped_runtimes():
    lines = Path("/proc/self/maps").read_text().splitlines()
    return sorted({line.split(maxsplit=5)[-1] for line in lines if line.endswith("libtvm_ffi.so")})


os.chdir(sys.argv[1])
modules = [importlib.import_module(name) for name in sys.argv[2:]]
report = {"results": {}, "failures": {}, "version": tvm_ffi.__version__}
for module in modules:
    for name, scenario in list(vars(module).items()):
        if name.startswith("scenario_"):
            try:
                report["results"][name] = scenario()
            except Exception:
                report["failures"][name] = traceback.format_exc()
report["runtimes"] = mapped_runtimes()
Path("report.json").write_text(json.dumps(report, indent=1))
