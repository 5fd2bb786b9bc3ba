"""Apache TVM's wheel gives the results that it gives on the peer, without torch or XGrammar.

`make arm` runs this in place of `tests/clients`, which needs both.
"""

import json

from support import native, process
from support.external import ROOT, external


def test_tvm_matches_the_peer(tmp_path):
    def run(*folders):
        program = ROOT / "tests" / "clients" / "programs" / "run.py"
        process.python(program, tmp_path, "tvm_scenarios", path=folders, timeout=1800)
        return json.loads((tmp_path / "report.json").read_text())

    ours, theirs = run(external("clients")), run(external("peer-0.1.14"), external("clients"))
    assert ours["runtimes"] == [str(native.package() / "lib" / "libtvm_ffi.so")]
    assert ours["runtimes"] != theirs["runtimes"]
    assert list(ours["failures"]) == ["scenario_tvm_runs_a_kernel_on_torch_tensors"], ours
    assert ours["results"] == theirs["results"]
