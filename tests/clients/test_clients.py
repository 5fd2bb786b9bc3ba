"""The unmodified XGrammar and Apache TVM wheels give the results that they give on the peer."""

import ast
import functools
import json
from pathlib import Path

import pytest
from support import native, process
from support.external import external

pytestmark = pytest.mark.client

PROGRAMS = Path(__file__).parent / "programs"
# Apache TVM crashes on later releases of the peer.
PEERS = {"xgrammar_scenarios": "peer", "tvm_scenarios": "peer-0.1.14"}
SCENARIOS = [
    pytest.param(module, node.name, id=node.name.removeprefix("scenario_"))
    for module in PEERS
    for node in ast.parse((PROGRAMS / f"{module}.py").read_text()).body
    if isinstance(node, ast.FunctionDef) and node.name.startswith("scenario_")
]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    @functools.cache
    def run(*modules, peer=None):
        folder = tmp_path_factory.mktemp("client")
        path = [external(name) for name in (peer, "clients") if name]
        process.python(PROGRAMS / "run.py", folder, *modules, path=path, timeout=900)
        found = json.loads((folder / "report.json").read_text())
        package = external(peer) / "tvm_ffi" if peer else native.package()
        assert found["runtimes"] == [str((package / "lib" / "libtvm_ffi.so").resolve())]
        return found

    return run


def result(found, scenario):
    assert scenario not in found["failures"], found["failures"][scenario]
    return found["results"][scenario]


@pytest.mark.parametrize(("module", "scenario"), SCENARIOS)
def test_both_clients_in_one_process_match_the_peer(report, module, scenario):
    ours, theirs = report(*PEERS), report(module, peer=PEERS[module])
    assert result(ours, scenario) == result(theirs, scenario)


def test_tvm_works_without_its_compiler_library():
    source = """
        import numpy, tvm
        assert tvm.base._RUNTIME_ONLY
        print(tvm.runtime.tensor(numpy.arange(3)).numpy().tolist())
    """
    done = process.script(source, path=[external("clients")], env={"TVM_USE_RUNTIME_LIB": "1"})
    assert done.stdout == "[0, 1, 2]\n"


def test_tvm_unpickles_a_tensor():
    # The peer crashes here, so there is nothing to compare with.
    source = "import pickle, tvm; print(pickle.loads(pickle.dumps(tvm.runtime.tensor([1, 2]))))"
    assert process.script(source, path=[external("clients")]).stdout == "[1 2]\n"
