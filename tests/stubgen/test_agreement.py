"""The verdicts of mypy and pyright must be the runtime's."""

import json
import re
import runpy
from pathlib import Path

import pytest
from support import stubs
from support.process import script

pytestmark = pytest.mark.tooling

TABLE = runpy.run_path(str(Path(__file__).with_name("agreement_table.py")))
PRELUDE, AGREEMENT = TABLE["PRELUDE"], TABLE["AGREEMENT"]
GAPS = [*TABLE["RUNS_BUT_IS_REJECTED"], *TABLE["RAISES_BUT_IS_ACCEPTED"]]
STATEMENTS = [*(line for good, bad in AGREEMENT.values() for line in good + bad), *GAPS]

RUN = """
    import json, sys
    prelude, statements = json.loads(sys.argv[1])
    exec(prelude, names := {})
    raised = {}
    for statement in statements:
        try:
            exec(statement, names)
        except (TypeError, AttributeError, ValueError, OverflowError) as error:
            raised[statement] = repr(error)
    print(json.dumps(raised))
"""


@pytest.fixture(scope="module")
def refusals(shapes):
    """For the runtime and each checker, the statements that it refused, with its words."""
    pytest.importorskip("torch")
    found = {
        "runtime": json.loads(script(RUN, json.dumps([PRELUDE, STATEMENTS]), cwd=shapes).stdout)
    }
    (shapes / "uses.py").write_text(PRELUDE + "\n".join(STATEMENTS) + "\n")
    first = PRELUDE.count("\n") + 1
    for checker in (stubs.mypy, stubs.pyright):
        errors = checker(shapes, "uses.py", "awkward", "origin", "shapes")
        assert [error for error in errors if error[0] != "uses.py" or error[1] < first] == []
        found[checker.__name__] = {STATEMENTS[line - first]: text for _, line, text in errors}
    return found


@pytest.mark.parametrize("judge", ["runtime", "mypy", "pyright"])
@pytest.mark.parametrize("topic", AGREEMENT)
def test_good_statements_pass_and_bad_ones_do_not(refusals, topic, judge):
    good, bad = AGREEMENT[topic]
    refused = refusals[judge]
    assert {line: refused[line] for line in good if line in refused} == {}
    assert [line for line in bad if line not in refused] == []


def test_the_documented_gaps_are_real(refusals):
    for judge, refused in refusals.items():
        expected = TABLE["RAISES_BUT_IS_ACCEPTED" if judge == "runtime" else "RUNS_BUT_IS_REJECTED"]
        assert [line for line in GAPS if line in refused] == expected, judge


@pytest.mark.parametrize("judge", ["mypy", "pyright"])
def test_messages_show_no_private_name(refusals, judge):
    """Special methods have to be named, and a parameter without a name goes by its position."""
    for statement, message in refusals[judge].items():
        if not re.search(r"\b(array|np|os)\b", statement):  # These have such names of their own.
            assert not re.search(r"(?<![\w.])_[A-Za-z]", message), (statement, message)


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("o.int_('1')", "IntLike"),
        ("o.float_('1')", "FloatLike"),
        ("o.bool_('yes')", "BoolLike"),
        ("o.dtype(1)", "DTypeLike"),
        ("o.device(1)", "DeviceLike"),
        ("o.pointer(8)", "PointerLike"),
        ("o.optional('a')", "IntLike | None"),
        ("o.ints('12')", "ListLike[IntLike]"),
        ("o.map_(None)", "MapLike[StrLike, FloatLike]"),
        ("o.string(None)", "StrLike"),
    ],
)
def test_messages_name_the_type_as_the_stub_does(refusals, statement, expected):
    assert f'expected "{expected}"' in refusals["mypy"][statement]
    assert f'of type "{expected}"' in refusals["pyright"][statement]


def test_an_object_that_stands_for_a_value_passes_as_that_value(shapes):
    calls = {
        ("int_", "int"): "1",
        ("bool_", "bool"): "True",
        ("float_", "float"): "1.5",
        ("dtype", "str"): "'int8'",
        ("device", "str"): "'cpu:0'",
        ("pointer", "None"): "None",
        ("map_", "dict[str, float]"): "{}",
    }
    lines = ["import origin"]
    for (function, annotation), value in calls.items():
        lines.append(f"class For_{function}:")
        lines.append(f"    def __tvm_ffi_value__(self) -> {annotation}: return {value}")
        lines.append(f"origin.{function}(For_{function}())")
    script("\n".join(lines), cwd=shapes)
    (shapes / "values.py").write_text("\n".join([*lines, "origin.int_(For_float_())"]))
    for checker in (stubs.mypy, stubs.pyright):
        assert [error[1] for error in checker(shapes, "values.py")] == [len(lines) + 1]


def test_stubtest_passes(shapes):
    stubs.stubtest(shapes, "origin", "shapes")
