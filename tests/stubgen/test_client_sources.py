"""`--sources` on FlashInfer and XGrammar."""

import ast
import copy
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import native, stubs
from support.external import external, missing

pytestmark = [pytest.mark.client, pytest.mark.tooling]

CALLERS = {
    "norm": "norm/__init__.py",
    "rope": "rope.py",
    "page": "page.py",
    "sampling": "sampling.py",
}


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    """An import root with the package `csrc`."""
    root = tmp_path_factory.mktemp("flashinfer")
    stubs.gen("--sources", external("sources") / "flashinfer/csrc", "--out", root)
    return root


def exports(stub):
    (cls,) = (node for node in ast.parse(stub.read_bytes()).body if isinstance(node, ast.ClassDef))
    return {node.name: node for node in cls.body if node.name != "__getattr__"}


def types(function):
    hints = [*(item.annotation for item in function.args.posonlyargs), function.returns]
    return list(map(ast.unparse, hints))


def is_named_and_typed(function):
    names = [item.arg for item in function.args.posonlyargs]
    unnamed = any(re.fullmatch(r"_\d+", name) for name in names)
    return not (function.args.vararg or unnamed or "Any" in types(function))


@pytest.mark.parametrize(("pattern", "total", "share"), [("*", 458, 0.95), ("**/*", 3377, 0.9)])
def test_most_exports_are_named_and_typed(typed, pattern, total, share):
    functions = (f for stub in typed.glob(f"csrc/{pattern}.pyi") for f in exports(stub).values())
    assert sum(map(is_named_and_typed, functions)) >= share * total


def test_hover_leads_to_the_definition(typed):
    rmsnorm = exports(typed / "csrc/flashinfer_norm_binding.pyi")["rmsnorm"]
    assert ast.get_docstring(rmsnorm) == "Defined in `csrc/norm.cu`, as `rmsnorm`."


def test_the_types_are_those_of_the_compiled_bindings(typed, tmp_path):
    if not shutil.which("nvcc"):
        missing("nvcc is not installed")
    root, names = external("sources") / "flashinfer", [f"flashinfer_{n}_binding" for n in CALLERS]
    (tmp_path / "all.cu").write_text("".join(f'#include "{name}.cu"\n' for name in names))
    folders = [native.package() / "include", root / "include", root / "csrc"]
    command = ["nvcc", "-std=c++17", "-Xcompiler=-fPIC", *(f"-I{folder}" for folder in folders)]
    subprocess.run([*command, "-c", "all.cu"], cwd=tmp_path, check=True)
    # The kernels are never called, so any address will do for them.
    symbols = subprocess.check_output(["nm", "-u", "all.o"], cwd=tmp_path, text=True).split()
    kernels = [name for name in symbols if re.match(r"_Z\d", name)]
    defined = [f"-Xlinker=--defsym={name}=__tvm_ffi_rmsnorm" for name in kernels]
    subprocess.run(
        ["nvcc", "-shared", "all.o", "-o", "libbuilt.so", *defined], cwd=tmp_path, check=True
    )
    stubs.gen("--lib", "libbuilt.so", cwd=tmp_path)
    built = exports(tmp_path / "built/_ffi_module.pyi")
    read = {k: f for name in names for k, f in exports(typed / f"csrc/{name}.pyi").items()}
    assert len(built) > 30
    assert {k: types(f) for k, f in built.items()} == {k: types(read[k]) for k in built}


def calls(tree, name, known):
    """Find the calls of the C++ module: through its getter, or a variable that holds it."""
    holders = {"module"} | ({f"get_{name}_module()"} if name != "sampling" else set())
    inside = [tree]
    if name == "sampling":
        inside = [n for n in tree.body if getattr(n, "name", "") == "get_sampling_module"]
    return [
        node
        for top in inside
        for node in ast.walk(top)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        if ast.unparse(node.func.value) in holders and node.func.attr in known
    ]


MISTAKES = {
    "good": lambda args: args,
    "missing": lambda args: args[:-1],
    "extra": lambda args: [*args, ast.Constant(0)],
    "mistyped": lambda args: [ast.Constant("text"), *args[1:]],
}


def test_flashinfers_own_calls_pass_and_planted_mistakes_do_not(typed):
    """Each module is changed as its authors would: `load` goes around what the JIT built."""
    pytest.importorskip("torch")
    lines = {}
    shutil.copytree(external("sources/flashinfer_callers"), typed / "flashinfer")
    for name, file in CALLERS.items():
        text = (typed / "flashinfer" / file).read_text()
        text = re.sub(rf"gen_{name}_module\(\w*\)\.build_and_load\(\)", r"load(\g<0>)", text)
        original = ast.parse(f"{text}\nfrom csrc.flashinfer_{name}_binding import load")
        original.body.insert(1, original.body.pop())
        known = exports(typed / f"csrc/flashinfer_{name}_binding.pyi")
        for kind, change in MISTAKES.items():
            for call in calls(tree := copy.deepcopy(original), name, known):
                call.args = change(call.args)
            changed = str(Path("flashinfer", file).with_name(f"{kind}_{name}.py"))
            (typed / changed).write_text(text := ast.unparse(tree))
            found = calls(ast.parse(text), name, known)
            lines[changed] = {call.lineno for call in found}
            assert len(found) >= 4
    errors = stubs.pyright(typed, *lines)
    # Two wrappers declare caches as optional that the C++ requires. Those errors are true.
    true = [e for e in errors if "good_page" in e[0] and '"Tensor | None" cannot' in e[2]]
    assert len({error[1] for error in true}) == 2
    flagged = {error[:2] for error in errors if error not in true}
    for file, numbers in lines.items():
        expected = set() if "/good_" in file else numbers
        assert {n for n in numbers if (file, n) in flagged} == expected, file


def test_xgrammars_stub_package_gets_its_names_from_the_sources(tmp_path):
    sources, clients = external("sources") / "xgrammar/cpp", external("clients")
    stubs.gen(
        "--import=xgrammar", "--stub-package", "--sources", sources, cwd=tmp_path, path=[clients]
    )
    text = "".join(file.read_text() for file in tmp_path.rglob("*.pyi"))
    assert re.findall(r"\b_\d+: ", text) == []
    assert "def set_max_recursion_depth(depth: IntLike, /)" in text
    assert "def __init__(self, max_threads_view: object, /)" in text
    assert "Defined in `cpp/tvm_ffi/tvm_ffi.cc`." in text
