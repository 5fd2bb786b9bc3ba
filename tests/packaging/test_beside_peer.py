"""Whatever pip or uv does with the peer, XGrammar and the generator keep running on us."""

import shutil
import sys
from importlib import metadata
from pathlib import Path

import pytest
from support import wheels
from support.external import ROOT, external

pytestmark = [pytest.mark.client, pytest.mark.install, pytest.mark.tooling]

OURS, PEER = "tvm-ffi-typed", "apache-tvm-ffi"
PINNING_CLIENT = """
from importlib import metadata
import tvm_ffi
VERSION = metadata.version("apache-tvm-ffi")
"""


def lend_large_packages(environment):
    """Link torch and the rest from the tests' own environment, since each takes long to install."""
    source = Path(metadata.distribution("torch").locate_file(""))
    for entry in source.iterdir():
        if entry.name.endswith(".dist-info") and "tvm_ffi" not in entry.name:
            shutil.copytree(entry, environment.site / entry.name)
        elif "tvm_ffi" not in entry.name and entry.suffix != ".pth" and entry.stem != "__pycache__":
            (environment.site / entry.name).symlink_to(entry)


class Installer:
    """pip or uv. With no index, neither can replace a linked package."""

    def __init__(self, tool, environment, folders):
        self.environment = environment
        uv = [sys.executable, "-m", "uv", "--no-config", "--no-cache"]
        self.uv, self.is_uv = uv, tool == "uv"
        self.sources = ["--no-index", *(f"--find-links={folder}" for folder in folders)]

    def __call__(self, verb, *arguments):
        python = ["--python", self.environment.python]
        options = self.sources if verb == "install" else []
        if self.is_uv:
            return self.environment.run(*self.uv, "pip", verb, *python, *options, *arguments)
        options = {"install": [*options, "--no-compile"], "uninstall": ["--yes"]}.get(verb, [])
        return self.environment.pip(verb, *options, *arguments)

    def expect(self, runtime):
        assert self.environment.runtime() == runtime
        self("check")

    def finish(self):
        """Run XGrammar's job and the generator, which only we have, and step back to the peer."""
        self.expect("ours")
        environment, programs = self.environment, ROOT / "tests" / "clients" / "programs"
        job = (
            "import xgrammar_scenarios as s; print(s.decode()[-1], open('/proc/self/maps').read())"
        )
        output = environment.run(environment.python, "-c", job, PYTHONPATH=programs).stdout
        assert output.startswith("[0] ")
        loaded = {line.split("/", 1)[1] for line in output.splitlines() if "libtvm_ffi.so" in line}
        assert loaded == {str(environment.site / "tvm_ffi_typed/tvm_ffi/lib/libtvm_ffi.so")[1:]}

        library = environment.site / "xgrammar" / "libxgrammar_bindings.so"
        out = environment.folder.parent / "stubs"
        generate = ["-m", "tvm_ffi.stub.gen", "--lib", library, "--package", "p", "--out", out]
        environment.run(environment.python, *generate)
        assert any("class GrammarMatcher(" in stub.read_text() for stub in out.rglob("*.pyi"))
        assert environment.runtime(TVM_FFI_RUNTIME="apache") == "peer"


@pytest.fixture(params=["pip", "uv"])
def tool(request):
    return request.param


@pytest.fixture
def run(tool, new_environment, wheel, tmp_path):
    files = {"pinning_client.py": PINNING_CLIENT}
    wheels.write(tmp_path, "pinning-client", "1", files, [f"{PEER}==0.1.11"])
    shutil.copy(wheel, tmp_path)
    environment = new_environment()
    lend_large_packages(environment)
    return Installer(tool, environment, [external("wheels"), tmp_path])


def test_the_peer_comes_later_changes_goes_and_comes_again(run):
    run("install", OURS)
    run.expect("ours")
    run("install", "pinning-client")
    run.expect("ours")
    lookup = "import pinning_client; print(pinning_client.VERSION)"
    assert run.environment.run(run.environment.python, "-c", lookup).stdout == "0.1.11\n"
    run("uninstall", "pinning-client")
    for release in ("0.1.16", "0.1.11"):
        run("install", f"{PEER}=={release}")
        run.expect("ours")
    run("uninstall", PEER)
    run.expect("ours")
    run("install", "xgrammar")
    run.finish()


def test_we_come_later_go_and_come_again(run):
    run("install", "xgrammar")
    before = sorted(path.name for path in run.environment.site.iterdir())
    run("install", OURS)
    run.expect("ours")
    run("uninstall", OURS)
    run.expect("peer")
    after = sorted(path.name for path in run.environment.site.iterdir())
    assert set(after) - {"__pycache__"} == set(before) - {"__pycache__"}
    run("install", OURS)
    run.finish()


def test_both_come_at_once(run):
    if run.is_uv:
        project = run.environment.folder.parent
        python = "{}.{}".format(*sys.version_info)
        (project / "pyproject.toml").write_text(
            f'[project]\nname = "p"\nversion = "1"\nrequires-python = "=={python}.*"\n'
            f'dependencies = ["{OURS}", "{PEER}"]\n'
        )
        sync = [*run.uv, "sync", "--inexact", *run.sources, "--python", run.environment.python]
        run.environment.run(*sync, UV_PROJECT_ENVIRONMENT=run.environment.folder)
        run.expect("ours")
    run("install", OURS, "xgrammar")
    run.finish()
