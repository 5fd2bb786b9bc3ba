"""The layers of docs/architecture.md: nothing depends on a higher layer, and nothing is a cycle.

A dependency is an include, an import that runs (at any depth), or a module's name in a string.
"""

import ast
import graphlib
import importlib.util
import re
from fnmatch import fnmatch

import pytest
from support.external import ROOT

# Lowest first. A file, named without its suffix, is in the layer of the longest pattern that fits.
LAYERS = {
    "cpp/include": [
        "dlpack/*",
        "c_api extra/c_env_api tvm/runtime/*",
        "base/* base_detail* endian object memory error type_traits string any optional device cast"
        " rvalue_ref expected big_int dtype_trait float16 dtype_dispatch impl/value impl/text"
        " impl/lifetime impl/key impl/escape impl/stack_guard impl/def_region impl/big_int_math",
        "container/* impl/* function* export arg dtype",
        "reflection/* enum tvm_ffi",
        "extra/*",
    ],
    "cpp/runtime": [
        "platform/*",
        "core/*",
        "containers/* module/* members/*",
        "dataclass/* structural/*",
        "serialization/*",
    ],
    "cpp/python": [
        "interpreter/*",
        "wrappers/*",
        "conversion/*",
        "calls/*",
        "containers/* tensors/* operators/* launch/*",
        "module/*",
    ],
    "tvm_ffi": [
        "core _install",
        "_reflection/*",
        "_values/*",
        "_conversion/* serialization",
        "_classes/*",
        "registry _ffi_api",
        "container error module stream typing tensor_typing _contracts*",
        "access_path structural dataclasses/* libinfo",
        # What follows is for clients, or loads on first use.
        "_compat _convert _device _dtype _tensor _type_schema _optional_torch_c_dlpack",
        "utils/* config cpp/* cuda/* testing/* _operators/* torch/* jax/*",
        "_handover __init__ __main__",
    ],
    "stubgen": [
        "__init__ _errors _model _names _statements _settings _emit/literals _summary _header",
        "_existing/sources _sources/* _registry/* _type_syntax _overrides",
        "_order _selection _layout _coverage",
        "_emit/*",
        "_existing/* _files _drift/* _check",
        "_blocks/* _plan",
        "cli gen griffe_extension lib_state",
    ],
}
PACKAGES = {"tvm_ffi": "tvm_ffi", "stubgen": "tvm_ffi.stub"}


def includes(root):
    """Map each file to those it includes. A source counts as one with its header."""
    graph = {}
    for file in (*root.rglob("*.h"), *root.rglob("*.cc")):
        named = re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', file.read_text("utf-8"), re.M)
        found = [p for name in named for p in (file.parent / name, root / name) if p.is_file()]
        paths = [p.resolve().relative_to(root).with_suffix("") for p in (file, *found)]
        names = [path.as_posix().removeprefix("tvm/ffi/") for path in paths]
        graph.setdefault(names[0], set()).update(set(names) - {names[0]})
    return graph


def mentions(node, package, modules):
    """Yield the dotted names that running this code can import."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in modules else source
    elif isinstance(node, ast.Constant) and isinstance(node.value, str) and "." in node.value:
        yield node.value
    children = ast.iter_child_nodes(node)
    if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        children = node.body if isinstance(node.test, ast.UnaryOp) else node.orelse
    elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__module__":
        children = []  # the name by which a class is pickled
    elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("getLogger"):
        children = []
    for child in children:
        yield from mentions(child, package, modules)


def imports(root, package):
    """Map each module to those it imports, by their paths without a suffix."""
    files = {}
    for file in (*root.rglob("*.pyi"), *root.rglob("*.py")):
        parts = file.relative_to(root).with_suffix("").parts
        if parts[0] != "stub":
            files[".".join((package, *parts)).removesuffix(".__init__")] = file, "/".join(parts)
    graph = {}
    for module, (file, name) in files.items():
        tree = ast.parse(file.read_bytes() if file.suffix == ".py" else "")
        parent = module if file.stem == "__init__" else module.rpartition(".")[0]
        graph[name] = {files[m][1] for m in mentions(tree, parent, files) if m in files} - {name}
    return graph


def violations(graph, layers):
    patterns = {pattern: rank for rank, row in enumerate(layers) for pattern in row.split()}
    fitting = {name: [p for p in patterns if fnmatch(name, p)] for name in graph}
    ranks = {name: patterns[max(found, key=len)] for name, found in fitting.items() if found}
    if unplaced := sorted(graph.keys() - ranks.keys()):
        return [f"{name} is in no layer: give it one in LAYERS" for name in unplaced]
    found = [
        f"{a} uses {b}, which is above it" for a in graph for b in graph[a] if ranks[b] > ranks[a]
    ]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        found.append("cycle: " + " <- ".join(error.args[1]))
    return sorted(found)


def dependencies(folder):
    root = (ROOT / folder).resolve()
    return imports(root, PACKAGES[folder]) if folder in PACKAGES else includes(root)


@pytest.mark.parametrize("folder", LAYERS)
def test_layers_hold(folder):
    graph = dependencies(folder)
    assert sum(map(len, graph.values())) > len(graph)
    assert violations(graph, LAYERS[folder]) == []


def test_the_runtime_knows_nothing_of_python():
    folders = [ROOT / "cpp" / name for name in ("include", "runtime", "backend")]
    sources = [f for folder in folders for kind in ("*.h", "*.cc") for f in folder.rglob(kind)]
    assert [
        f for f in sources if re.search(rb"include <(Python\.h|nanobind/)", f.read_bytes())
    ] == []


@pytest.mark.parametrize(
    "source",
    [
        "from . import high",
        "def late():\n    from p.high import name",
        "HOME = 'p.high'",
        "if not TYPE_CHECKING:\n    import p.high",
    ],
)
def test_an_upward_import_is_found(tmp_path, source):
    (tmp_path / "low.py").write_text(source)
    (tmp_path / "high.py").write_text("")
    found = violations(imports(tmp_path, "p"), ["low", "high"])
    assert found == ["low uses high, which is above it"]


def test_a_cycle_through_a_source_file_is_found(tmp_path):
    for name, text in {"a.h": "", "a.cc": '#include "b.h"', "b.h": '#include "a.h"'}.items():
        (tmp_path / name).write_text(text)
    [found] = violations(includes(tmp_path.resolve()), ["*"])
    assert found.startswith("cycle")
