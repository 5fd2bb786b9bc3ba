"""The verdicts of mypy and pyright must be the runtime's."""

import json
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


def test_stubtest_passes(shapes):
    stubs.stubtest(shapes, "origin", "shapes")
