"""The stubs of functions with contracts: what checkers make of them, overrides, and drift."""

import json
import re
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support import process, stubs, synthetic

import tvm_ffi

pytestmark = pytest.mark.tooling

USER = """\
from typing import Any
import numpy as np
import numpy.typing as npt
from typing_extensions import assert_type
import tvm_ffi
from contracts import Offset, Picker, like
from library import load

class Torch:
    def __dlpack__(self, stream: Any = None) -> Any: ...
    def contiguous(self) -> "Torch": return self
    def requires_grad_(self) -> object: ...

class Other:
    def __dlpack__(self) -> Any: ...
    def __array_namespace__(self) -> Any: ...

Vector = np.ndarray[tuple[int], np.dtype[np.float32]]
Matrix = np.ndarray[tuple[int, int], np.dtype[np.float32]]

def use(x: Matrix, w: Vector, some: npt.NDArray[np.float32], unknown: npt.NDArray[Any],
        extension: npt.NDArray[np.generic], torch: Torch, other: Other,
        ours: tvm_ffi.Tensor) -> None:
    lib, half = load(), np.ones(3, np.float16)
    assert_type(like(x, w), Matrix)
    assert_type(like(x, torch, out=x), Matrix)
    assert_type(like(half, half), np.ndarray[tuple[int], np.dtype[np.float16]])
    assert_type(like(torch, torch), Torch)
    assert_type(like(other, w), Other)
    assert_type(like(ours, ours), tvm_ffi.Tensor)
    assert_type(lib.split(w), tuple[int, Vector, Vector])
    assert_type(lib.repeat(x=w, times=2), Vector)
    assert_type(lib.repeat(None, w, 2), Vector)
    assert_type(lib.count(), tvm_ffi.Tensor)
    assert_type(lib.count(3, w), Vector)
    assert_type(Offset(ours).apply(w), Vector)
    kept: Vector = Picker().only(unknown)
    Picker().only(extension).sum(), lib.copy(extension, extension), lib.copy(w, torch)
    like(some, some).sum(), like(unknown, w).sum(), lib.add(x, None, scale=2).sum()
    lib.fill(x, 1), lib.fill(torch, 1), lib.fill(unknown, 1)
    counts, order = np.ones(2, np.int64), np.ones(1, np.int32)
    assert_type(lib.unique(x, w), tuple[Vector, np.ndarray[tuple[int], np.dtype[np.int64]]])
    assert_type(lib.gather([torch], order, dtype="int8"), tuple[int, Torch])
    assert_type(lib.halve(2), int)
    lib.unique(w, w, counts), lib.gather([x, x], order, work=torch)[1].sum()
    lib.unique(x)  # wrong
    lib.unique(np.ones((1, 1, 1), np.float32), w)  # wrong
    lib.gather([w], order)  # wrong
    lib.gather([x], counts)  # wrong
    like(np.ones(3), np.ones(3))  # wrong
    like(x, half)  # wrong
    like(x, x)  # wrong
    like(x, w, out=half)  # wrong
    like(w, like(x, w))  # wrong
    lib.add(x, bias=x)  # wrong
    lib.fill(half, 1)  # wrong
    lib.fill([1.0], 1)  # wrong
    lib.repeat(w, 2)  # wrong
    Offset(w)  # wrong
    lib.copy(w, half)  # wrong
    like(extension, extension)  # wrong
"""
WITHOUT_NUMPY = """\
from typing_extensions import assert_type
import tvm_ffi
from contracts import like

def use(ours: tvm_ffi.Tensor) -> None:
    assert_type(like(ours, ours), tvm_ffi.Tensor)
    like(ours, 3)  # wrong
"""


def wrong_lines(name, source):
    return {(name, at) for at, line in enumerate(source.splitlines(), 1) if "# wrong" in line}


@pytest.fixture(scope="module")
def project(library_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stubs")
    stubs.gen("--lib", library_path, "--out", folder)
    (folder / "user.py").write_text(USER)
    (folder / "bare.py").write_text(WITHOUT_NUMPY)
    return folder


@pytest.mark.parametrize("checker", [stubs.mypy, stubs.pyright])
def test_a_wrong_dtype_or_rank_is_an_error(project, checker):
    errors = checker(project, "user.py", *map(str, project.glob("*/*.pyi")))
    assert {error[:2] for error in errors} == wrong_lines("user.py", USER), errors


@pytest.mark.parametrize(
    ("checker", "option"), [("mypy", "--python-executable"), ("pyright", "--pythonpath")]
)
def test_the_stubs_need_no_numpy(project, tmp_path, checker, option):
    venv.create(tmp_path, symlinks=True)
    [site] = tmp_path.glob("lib/*/site-packages")
    (site / "tvm_ffi").symlink_to(Path(tvm_ffi.__file__).parent)
    command = [
        sys.executable,
        "-m",
        checker,
        option,
        tmp_path / "bin" / "python",
        "bare.py",
    ]
    output = subprocess.run(command, cwd=project, capture_output=True, text=True).stdout
    errors = [line for line in output.splitlines() if " error: " in line]
    assert errors and all("bare.py:7:" in line for line in errors), output


def test_an_override_gives_a_prebuilt_function_a_contract(library_path, tmp_path):
    (tmp_path / "pyproject.toml").write_text("""
        [tool.tvm-ffi.stubgen.overrides."library.fill"]
        signature = "(y: Tensor, value: float = 2.0) -> None"
        contract = { y = "out float32[3]" }
        [tool.tvm-ffi.stubgen.overrides."contracts.like"]
        names = ["a", "b", "c"]
        contract = { a = "float32[2]", b = "float32[2]", c = "out float32[2]" }

        [tool.tvm-ffi.stubgen.overrides."library.scratch"]
        contract = {}
        where = ["n < 5"]
    """)
    stubs.gen("--lib", library_path, "--out", ".", cwd=tmp_path)
    assert '"out float32[3]"' in (tmp_path / "library" / "_ffi_module.pyi").read_text()
    source = """
        import numpy as np, pytest, contracts, library
        assert np.from_dlpack(library.load().fill()).tolist() == [2, 2, 2]
        with pytest.raises(ValueError, match="`n < 5` does not hold"):
            library.load().scratch(5)
        with pytest.raises(ValueError, match="b has shape"):
            contracts.like(np.ones(2, "float32"), b=np.ones(3, "float32"))
    """
    process.script(source, path=[tmp_path])
    assert (
        "with_contract"
        in stubs.gen(
            "--lib", library_path, "--out", "other", "--portable", cwd=tmp_path, status=2
        ).stderr
    )


def test_a_malformed_override_is_reported(library_path, tmp_path):
    (tmp_path / "pyproject.toml").write_text(
        '[tool.tvm-ffi.stubgen.overrides."library.fill"]\ncontract = { x = "float32[n" }'
    )
    done = stubs.gen("--lib", library_path, "--out", ".", cwd=tmp_path, status=2)
    assert 'overrides."library.fill": the contract of x, at column 10' in done.stderr


# The contracts of the parameters before and after, and whether the change is breaking.
CHANGES = {
    "fewer_dtypes": (["int8|bool[n]"], ["int8[n]"], True),
    "more_dtypes": (["int8[n]"], ["int8|bool[n]"], False),
    "bounded": (["T[n]"], ["T=int8|bool[n]"], True),
    "tied_dtypes": (["T[n]", "U[n]"], ["T[n]", "T[n]"], True),
    "made_generic": (["int8[n]", "out int8[n]"], ["T[n]", "out T[n]"], False),
    "tied_sizes": (["T[n]", "T[_]"], ["T[n]", "T[n]"], True),
    "untied_sizes": (["T[n]", "T[n]"], ["T[n]", "T[m]"], False),
    "renamed": (["T[2*n]", "out T[n+1]"], ["U[2*m]", "out U[1+m]"], False),
    "fixed_size": (["T[n]"], ["T[3]"], True),
    "freed_size": (["T[3]", "T[6]"], ["T[n]", "T[2*n]"], False),
    "even": (["T[n]"], ["T[2*n]"], True),
    "fixed_rank": (["T[..., d]"], ["T[n, d]"], True),
    "freed_rank": (["T[n, d]", "out T[n, d]"], ["T[..., d]", "out T[..., d]"], False),
    "tied_leading": (["T[n, d]", "T[m, d]"], ["T[..., d]", "T[..., d]"], True),
    "other_result": (["T[n, d]", "out T[n]"], ["T[n, d]", "out T[d]"], True),
    "contiguous": (["T[n] strided"], ["T[n]"], True),
    "strided": (["T[n]"], ["T[n] last_contiguous"], False),
    "aligned": (["T[n]"], ["T[n] align=16"], True),
    "one_device": (["T[n]"], ["T[n] @cpu"], True),
    "written": (["T[n]"], ["mut T[n]"], True),
    "only_read": (["mut T[n]"], ["T[n]"], False),
    "added": ([None], ["T[n]"], True),
    "dropped": (["T[n]"], [None], False),
    "named_run": (["T[..., d]", "out T[...]"], ["T[*rows, d]", "out T[*rows]"], False),
    "moved_run": (["T[*rows, d]", "out T[d]"], ["T[d, *rows]", "out T[d]"], True),
    "product": (["T[n, h, d]", "out T[n*h]"], ["T[*rows, d]", "out T[prod(rows)]"], False),
    "more_shapes": (["T[n]", "T[n]"], ["T[n]", "T[1] | [n] | [n, _]"], False),
    "another_rank": (["T[n, d]"], ["T[n, d] | [n, h, d]"], False),
    "fewer_shapes": (["T[n]", "T[1] | [n]"], ["T[n]", "T[n]"], True),
    "other_rounding": (["T[n]", "T[cdiv(n, 8)]"], ["T[n]", "T[n // 8]"], True),
    "same_rounding": (["T[n]", "T[2*cdiv(n, 8)]"], ["T[m]", "T[cdiv(m, 8)*2]"], False),
    "other_flag": (["T[n]", "T[1] if n > 2 else [n]"], ["T[n]", "T[1] if n > 3 else [n]"], True),
    "aliased": (["T[n]", "out T[n]"], ["T[n]", "out T[n] alias=a"], False),
    "unaliased": (["T[n]", "out T[n] alias=a"], ["T[n]", "out T[n]"], True),
    "on_the_host": (["T[n]"], ["T[n] host"], True),
    "rows_aligned": (["T[n, d] align=16"], ["T[n, d] row_align=16"], True),
    "workspace": (["T[n]", "scratch T[n]"], ["T[n]", "scratch T[2*n]"], True),
    "list_tied": (["list T[_]"], ["list T[n]"], True),
    # What follows the tensors is a condition.
    "condition_added": (["T[n]"], ["T[n]", "n > 0"], True),
    "condition_dropped": (["T[n]", "n > 0 and n % 2 == 0"], ["T[m]", "m % 2 == 0"], False),
    "bound_raised": (["T[n]", "n <= 32"], ["T[n]", "n < 65"], False),
    "bound_lowered": (["T[n]", "n <= 32"], ["T[n]", "n < 32"], True),
    "more_values": (["T[n]", "n in (1, 2)"], ["T[n]", "n in (4, 2, 1)"], False),
    "fewer_values": (["T[n]", "n in (1, 2)"], ["T[n]", "n == 1"], True),
}


def record(name, texts):
    conditions = [text for text in texts if text and "[" not in text]
    texts = texts[: len(texts) - len(conditions)]
    names = list("ab"[: len(texts)])
    metadata = json.loads(synthetic.signature("None", *["DLTensor*"] * len(texts), names=names))
    contracts = {key: text for key, text in zip(names, texts, strict=True) if text}
    metadata["arg_contracts"] = json.dumps(contracts)
    metadata["arg_conditions"] = json.dumps(conditions)
    return synthetic.function(f"drift.{name}", json.dumps(metadata))


def test_drift_tells_narrowed_contracts_from_widened_ones(tmp_path):
    def generate(version, *options, status=0):
        records = [record(name, change[version]) for name, change in CHANGES.items()]
        library = stubs.library(tmp_path / "libdrift.so", records)
        return stubs.gen("--lib", library, "--out", tmp_path, *options, status=status)

    generate(0)
    lines = generate(1, "--check", status=1).stdout.splitlines()
    for name, (_, _, breaking) in CHANGES.items():
        found = [
            line for line in lines if re.search(rf"drift\.{name}: (contract of|conditions)", line)
        ]
        assert found and all(("breaking" in line) == breaking for line in found), (name, lines)
