"""On seeded random values, our hashes, verdicts, paths and texts are those of the peer."""

import json
import subprocess

import pytest
from structural import ir
from structural.observe import report
from support import native, process
from support.external import ROOT, external

from tvm_ffi import structural_equal
from tvm_ffi.serialization import from_json_graph_str, to_json_graph_str

pytestmark = pytest.mark.client

SEEDS = 150


def on_peer(program, *args):
    # It would import torch, which takes longer than all the rest.
    program = f"import sys; sys.modules['torch'] = None; {program}"
    return process.script(program, *args, path=[external("peer"), ROOT / "tests"]).stdout


@pytest.fixture(scope="module")
def theirs():
    return json.loads(on_peer(f"import structural.observe as o; print(o.report({SEEDS}))"))


@pytest.fixture(scope="module")
def ours():
    return json.loads(report(SEEDS))


@pytest.mark.parametrize("topic", ["hash", "comparison", "graph", "walk", "rewrite", "failure"])
def test_same_answers(ours, theirs, topic):
    for seed in range(SEEDS):
        assert ours[seed][topic] == theirs[seed][topic], f"seed {seed}"


def test_the_values_cover_both_verdicts_and_real_hashes(theirs):
    verdicts = [equal for seen in theirs for equal, _ in seen["comparison"]]
    assert min(verdicts.count(True), verdicts.count(False)) > SEEDS
    assert sum(seen["hash"][0] is not None for seen in theirs) > SEEDS / 5


def test_we_read_what_it_wrote(theirs):
    for seed, seen in enumerate(theirs):
        assert (
            to_json_graph_str(from_json_graph_str(seen["graph"]), {"seed": seed}) == seen["graph"]
        )


def test_it_reads_what_we_wrote(tmp_path):
    # The last three are where our text differs from its own.
    values = [*map(ir.random_value, range(SEEDS)), 1e16, -(2.0**53), ir.Tagged(0, 0, 0, 1e16)]
    (tmp_path / "graph").write_text(to_json_graph_str(values), encoding="utf-8")
    program = (
        "import pathlib, structural.ir, tvm_ffi.serialization as s; "
        "file = pathlib.Path(sys.argv[1]); "
        "value = s.from_json_graph_str(file.read_text(encoding='utf-8')); "
        "file.write_text(s.to_json_graph_str(value), encoding='utf-8')"
    )
    on_peer(program, tmp_path / "graph")
    loaded = from_json_graph_str((tmp_path / "graph").read_text(encoding="utf-8"))
    assert to_json_graph_str(loaded) == to_json_graph_str(values)
    assert structural_equal(loaded[-3:], values[-3:])


@pytest.mark.tooling
def test_our_traversal_headers_work_on_its_runtime():
    program = native.build(ROOT / "tests" / "cpp" / "test_traversal.cc", program=True)
    runtime = native.package(peer=True) / "lib" / "libtvm_ffi.so"
    done = subprocess.run([program], env={"LD_PRELOAD": str(runtime)}, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
