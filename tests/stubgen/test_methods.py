"""How the methods of a generated class are declared."""

import pytest
from support import checkers, stubs
from support.synthetic import method, object_type
from support.synthetic import signature as sig


def test_each_overload_has_its_own_doc(tmp_path):
    records = [
        object_type("lamps.Lamp"),
        method("set", sig("None", "lamps.Lamp", "int"), doc="Sets the brightness."),
        method("set", sig("None", "lamps.Lamp", "ffi.String"), doc="Sets the colour."),
    ]
    stubs.gen("--lib", stubs.library(tmp_path / "liblamps.so", records), "--out", tmp_path)
    first, second = (tmp_path / "lamps/_ffi_types.pyi").read_text().split("def set(")[1:]
    assert "brightness" in first and "colour" in second and "brightness" not in second


@pytest.mark.tooling
@pytest.mark.parametrize("checker", ["mypy", "pyright"])
def test_a_class_with_its_own_equality_takes_any_operand_and_has_no_hash(tmp_path, checker):
    records = [object_type("lamps.Lamp"), method("__eq__", sig("bool", "lamps.Lamp", "lamps.Lamp"))]
    stubs.gen("--lib", stubs.library(tmp_path / "liblamps.so", records), "--out", tmp_path)
    uses = """\
from collections.abc import Hashable
from lamps import Lamp
def use(lamp: Lamp, anything: object) -> None:
    lamp.__eq__(anything)
    key: Hashable = lamp  # mistake
"""
    (tmp_path / "uses.py").write_text(uses)
    found, report = checkers.flagged(checker, tmp_path, ".")
    assert found == checkers.marked(tmp_path / "uses.py"), report
